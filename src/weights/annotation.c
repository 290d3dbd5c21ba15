#include "weights/annotation.h"

struct pgo_ir_function *pgo_annotation_definition(const struct pgo_annotation *job,
                                                  const struct pgo_name *name) {
    struct pgo_ir_function *function = g_hash_table_lookup(job->functions, name);
    return function && function->presence == PGO_IR_STANDS_ALONE ? function : NULL;
}

struct pgo_samples *pgo_annotation_samples(const struct pgo_annotation *job,
                                           const struct pgo_ir_function *function) {
    struct pgo_function *found = pgo_profile_find(job->profile, (struct pgo_context){0}, function->name);
    return found ? &found->samples : NULL;
}

bool pgo_annotation_trusts_symbols(const struct pgo_annotation *job, const struct pgo_ir_function *function) {
    return job->unsampled && !job->options->sample_accurate && !pgo_ir_trusts_samples(function->value);
}

void pgo_annotation_note(struct pgo_annotation *job, struct pgo_step step, pgo_ir_value at,
                         const uint64_t *counts, uint32_t count) {
    struct pgo_annotated *report = job->report;
    report->steps[step.kind]++;
    if (!job->options->explain)
        return;
    step.place = pgo_ir_place_of(at, job->names);
    step.counts.at = pgo_arena_copy(&report->arena, counts, count * sizeof *counts);
    step.counts.len = count;
    PGO_PUSH_IN(&report->arena, report->explanation, step);
}

#include "ir/helper/metadata.h"
#include "ir/helper/pipeline.h"
#include "ir/helper/validate.h"
#include "weights/annotation.h"

static struct pgo_error *open_input(void *context, size_t index, G_GNUC_UNUSED unsigned worker) {
    struct pgo_annotation *job = context;
    return index == 0 ? pgo_ir_parse(&job->unit, job->options->module, PGO_IR_TO_REWRITE)
                      : pgo_annotation_open_profile(job);
}

static bool has_discriminators(const struct pgo_samples *samples) {
    PGO_FOREACH (line, samples->lines)
        if (line->location.discriminator)
            return true;
    PGO_FOREACH (inlinee, samples->inlinees)
        if ((*inlinee)->call_site.discriminator || has_discriminators(*inlinee))
            return true;
    return false;
}

/* Of the module's own functions. */
static bool any_samples(const struct pgo_annotation *job, bool with_discriminators) {
    PGO_FOREACH (function, job->profile->functions)
        if (pgo_annotation_definition(job, (*function)->samples.name) &&
            (!with_discriminators || has_discriminators(&(*function)->samples)))
            return true;
    return false;
}

/* A front end's own output has neither discriminators nor probes: passes add them. */
static bool lacks_keys(const struct pgo_annotation *job) {
    if (job->traits.probes)
        return !job->module.has_probes && any_samples(job, false);
    return !job->module.has_discriminators && !job->module.has_probes && any_samples(job, true);
}

static struct pgo_error *gather_with_keys(struct pgo_annotation *job) {
    PGO_TRY(pgo_annotation_gather(job));
    if (!job->traits.probes && !job->module.has_debug_info && any_samples(job, false))
        return pgo_ir_no_debug_info(&job->module);
    if (!lacks_keys(job))
        return NULL;
    if (!job->options->no_preparation) {
        job->report->was_prepared = true;
        PGO_TRY(pgo_ir_prepare(&job->unit, job->keys));
        return pgo_annotation_gather(job);
    }
    if (!job->traits.probes)
        return NULL;
    return pgo_error_advise(pgo_error_create("%s: no pseudo-probes, though %s is keyed on them",
                                             job->unit.path, job->options->profile),
                            "leave out --no-prepare, or run `opt -passes=pseudo-probe` first");
}

/* Starting a thread takes as long as matching or weighing a hundred blocks. */
static struct pgo_parallel choose_threads(const struct pgo_annotation *job) {
    enum { BLOCKS_PER_THREAD = 1000 };
    uint64_t blocks = 0;
    PGO_FOREACH (function, job->module.functions)
        blocks += (*function)->body ? (*function)->body->cfg.block_count : 0;
    struct pgo_parallel parallel = job->options->parallel;
    parallel.threads =
        parallel.threads ?: MIN(1 + blocks / BLOCKS_PER_THREAD, pgo_parallel_workers(&parallel));
    return parallel;
}

struct pgo_error *pgo_annotate(const struct pgo_annotate_options *options, struct pgo_names *names,
                               struct pgo_annotated *ret) {
    *ret = (struct pgo_annotated){0};
    struct pgo_annotation job = {.options = options, .names = names, .report = ret};
    PGO_TRY(pgo_parallel_for(&options->parallel, NULL, 2, open_input, &job));
    /* People edit text, and a pass may crash on what is wrong. The output is verified in any case. */
    if (!job.unit.is_bitcode)
        PGO_TRY(pgo_ir_validate(&job.unit));
    if (options->thinlto)
        PGO_TRY(pgo_ir_ask_for_summary(&job.unit));
    ret->had_profile = pgo_ir_erase_profile(&job.unit);
    /* Lowered any later, __builtin_expect would win after all. */
    if (options->overwrite)
        PGO_TRY(pgo_ir_lower_expectations(&job.unit));
    PGO_TRY(gather_with_keys(&job));
    job.parallel = choose_threads(&job);
    if (!options->no_repair)
        PGO_TRY(pgo_annotation_repair(&job));
    pgo_annotation_nest(&job);
    PGO_TRY(pgo_annotation_replay(&job));
    PGO_TRY(pgo_annotation_apply(&job));
    pgo_ir_set_summary(&job.unit, &job.summary, job.traits.partial);
    PGO_TRY(pgo_ir_write(&job.unit, options->output));
    ret->times = job.unit.times;
    return NULL;
}

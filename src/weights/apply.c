#include "ir/helper/metadata.h"
#include "ir/helper/read.h"
#include "weights/weigh.h"

enum { MAX_TARGETS = 3 };

struct subject {
    struct pgo_ir_function *function;
    const struct pgo_samples *samples;
    struct pgo_weighing weighing;
};

struct application {
    struct pgo_annotation *job;
    PGO_VECTOR(struct subject) subjects;
    pgo_ir_weights weights;
};

/* Weights have 32 bits. LLVM clips each, which can turn 5:1 into 1:1; scaling keeps the ratio. */
static void set_weights(struct application *application, pgo_ir_value instruction, const uint64_t *counts,
                        uint32_t count) {
    uint64_t largest = 0;
    for (uint32_t i = 0; i < count; i++)
        largest = MAX(largest, counts[i]);
    uint64_t divisor = largest <= UINT32_MAX ? 1 : largest / UINT32_MAX + 1;
    application->weights.len = 0;
    for (uint32_t i = 0; i < count; i++)
        PGO_PUSH(application->weights, count > 1 ? counts[i] / divisor : MIN(counts[i], UINT32_MAX));
    pgo_ir_set_weights(&application->job->unit, instruction, application->weights.at, count);
}

static void apply_to_branch(struct application *application, const struct subject *subject, uint32_t number) {
    struct pgo_annotation *job = application->job;
    const struct pgo_ir_body *body = subject->function->body;
    const struct pgo_ir_block *block = &body->blocks[number];
    uint32_t ways = pgo_neighbours(body->cfg.successors, number).len;
    bool has_run = subject->weighing.blocks[number].count;
    if (!block->takes_weights || ways < 2 ||
        (!job->options->overwrite &&
         (!has_run || pgo_ir_read_weights(&job->unit, pgo_ir_get_note(&job->unit, block->terminator),
                                          &application->weights) == PGO_IR_ANNOTATED)))
        return;
    const uint64_t *counts = subject->weighing.edges + body->cfg.successors.firsts[number];
    bool is_taken = false;
    for (uint32_t i = 0; i < ways; i++)
        is_taken |= counts[i] > 0;
    if (!is_taken) {
        pgo_ir_drop_annotation(&job->unit, block->terminator);
        return;
    }
    set_weights(application, block->terminator, counts, ways);

    pgo_annotation_note(job, (struct pgo_step){PGO_STEP_BRANCH, .function = subject->function->name},
                        block->terminator, counts, ways);
}

static void apply_to_indirect_call(struct pgo_annotation *job, const struct pgo_name *caller,
                                   const struct pgo_ir_instruction *call, struct pgo_key key) {
    PGO_GUARD(pgo_dispatch_deinit) struct pgo_dispatch dispatch;
    pgo_dispatch_init(&dispatch, job, call, key);
    if (!dispatch.others.len || !dispatch.total) {
        if (dispatch.others.len && job->options->overwrite)
            pgo_ir_drop_annotation(&job->unit, call->value);
        return;
    }
    struct pgo_target targets[MAX_TARGETS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < dispatch.promoted.len && count < MAX_TARGETS; i++)
        targets[count++] =
            (struct pgo_target){.name = dispatch.promoted.at[i].name, .count = PGO_IR_PROMOTED};
    for (uint32_t i = 0; i < dispatch.others.len && count < MAX_TARGETS; i++) {
        const struct pgo_target *target = &dispatch.others.at[i];
        targets[count++] = *target;
        pgo_annotation_note(job, (struct pgo_step){PGO_STEP_TARGET, caller, .other = target->name},
                            call->value, (uint64_t[]){target->count, dispatch.total}, 2);
    }
    pgo_ir_set_targets(&job->unit, call->value, dispatch.total, targets, count);
}

static void apply_to_calls(struct application *application, const struct subject *subject,
                           struct pgo_records *records, uint32_t number) {
    struct pgo_annotation *job = application->job;
    const struct pgo_ir_block *block = &subject->function->body->blocks[number];
    const uint64_t *count = &subject->weighing.blocks[number].count;
    if (!*count) {
        if (job->options->block_accurate || job->options->overwrite)
            pgo_ir_set_calls_cold(&job->unit, block->terminator);
        return;
    }
    PGO_FOREACH (call, block->instructions) {
        if (call->kind == PGO_SITE_CALL) {
            set_weights(application, call->value, count, 1);
            pgo_annotation_note(
                job, (struct pgo_step){PGO_STEP_CALL, subject->function->name, .other = call->callee->name},
                call->value, count, 1);
        } else if (call->kind == PGO_SITE_INDIRECT_CALL) {
            struct pgo_key key = pgo_records_key(records, call);
            if (key.samples)
                apply_to_indirect_call(job, subject->function->name, call, key);
        }
    }
}

static void apply_to_function(struct application *application, const struct subject *subject) {
    struct pgo_annotation *job = application->job;
    const struct pgo_ir_function *function = subject->function;
    uint64_t entries = subject->weighing.blocks[0].count ?: pgo_saturating_add(subject->samples->head, 1);
    entries = MIN(entries, PGO_IR_NO_ENTRY_COUNT - 1);
    pgo_ir_set_entry_count(&job->unit, function->value, entries);
    pgo_annotation_note(job, (struct pgo_step){PGO_STEP_ENTRY, .function = function->name}, function->value,
                        &entries, 1);
    job->report->sampled_functions++;

    PGO_GUARD(pgo_records_deinit) struct pgo_records records = {.job = job, .samples = subject->samples};
    for (uint32_t block = 0; block < function->body->cfg.block_count; block++) {
        apply_to_calls(application, subject, &records, block);
        apply_to_branch(application, subject, block);
    }
}

/* A function may have no samples because it is new, or because it never ran. */
static void apply_default(struct pgo_annotation *job, const struct pgo_ir_function *function) {
    uint64_t count;
    if (pgo_ir_get_entry_count(&job->unit, function->value, &count) == PGO_IR_ANNOTATED)
        return;
    bool is_cold = pgo_annotation_trusts_symbols(job, function)
                       ? g_hash_table_contains(job->unsampled, function->name)
                       : job->options->sample_accurate || pgo_ir_trusts_samples(function->value);
    pgo_ir_set_entry_count(&job->unit, function->value, is_cold ? 0 : PGO_IR_NO_ENTRY_COUNT);
    if (is_cold)
        pgo_annotation_note(job, (struct pgo_step){PGO_STEP_ENTRY, .function = function->name},
                            function->value, &(uint64_t){0}, 1);
}

static struct pgo_error *weigh(void *context, size_t index, G_GNUC_UNUSED unsigned worker) {
    const struct application *application = context;
    struct subject *subject = &application->subjects.at[index];
    if (subject->samples)
        pgo_weighing_init(&subject->weighing, application->job, subject->function->body, subject->samples);
    return NULL;
}

struct pgo_error *pgo_annotation_apply(struct pgo_annotation *job) {
    struct application application = {.job = job};
    /* Reading a body adds the functions that are known only as inlined code. */
    for (uint32_t i = 0; i < job->module.functions.len; i++) {
        struct pgo_ir_function *function = job->module.functions.at[i];
        if (function->presence != PGO_IR_STANDS_ALONE)
            continue;
        const struct pgo_samples *samples = pgo_annotation_samples(job, function);
        if (samples && samples->total && !function->body)
            PGO_TRY(pgo_ir_read_body(&job->module, function));
        PGO_PUSH(application.subjects,
                 (struct subject){function, .samples = samples && samples->total ? samples : NULL});
    }
    pgo_parallel_for(&job->parallel, NULL, application.subjects.len, weigh, &application);
    PGO_FOREACH (subject, application.subjects) {
        if (subject->weighing.blocks)
            apply_to_function(&application, subject);
        else
            apply_default(job, subject->function);
        pgo_weighing_deinit(&subject->weighing);
    }
    PGO_FREE(application.subjects);
    PGO_FREE(application.weights);
    return NULL;
}

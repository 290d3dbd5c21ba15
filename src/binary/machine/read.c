#include "binary/machine/draft.h"

enum { FUNCTIONS_PER_TASK = 16 };

struct __attribute__((aligned(64))) findings {
    pgo_addresses entries;
    pgo_table_starts tables;
};

struct job {
    struct pgo_drafts drafts;
    struct findings *findings; /* one for each worker */
};

static struct pgo_error *sweep_span(void *context, struct pgo_span span, G_GNUC_UNUSED unsigned worker) {
    const struct pgo_drafts *drafts = &((struct job *)context)->drafts;
    for (struct pgo_draft *draft = drafts->at + span.first; draft < drafts->at + span.end; draft++) {
        if (draft->body && !draft->is_abandoned)
            pgo_draft_sweep(drafts, draft);
        if (draft->body && !draft->is_abandoned)
            pgo_draft_guess_jumps(drafts, draft);
    }
    return NULL;
}

static struct pgo_error *skim_span(void *context, struct pgo_span span, unsigned worker) {
    struct job *job = context;
    struct findings *findings = &job->findings[worker];
    for (size_t i = span.first; i < span.end; i++)
        if (!job->drafts.at[i].marks)
            pgo_drafts_skim(&job->drafts, job->drafts.at[i].function, &findings->entries, &findings->tables);
    return NULL;
}

static struct pgo_error *finish_span(void *context, struct pgo_span span, G_GNUC_UNUSED unsigned worker) {
    const struct pgo_drafts *drafts = &((struct job *)context)->drafts;
    for (struct pgo_draft *draft = drafts->at + span.first; draft < drafts->at + span.end; draft++)
        if (draft->body && !draft->is_abandoned)
            pgo_draft_finish(drafts, draft);
    return NULL;
}

/* What functions do to each other */

static void mark(struct pgo_drafts *drafts, uint64_t vaddr, unsigned marks) {
    struct pgo_draft *draft = pgo_draft_at(drafts, vaddr);
    if (draft)
        draft->marks[vaddr - draft->function->start] |= marks;
}

static void mark_entries(struct pgo_drafts *drafts, const pgo_addresses *entries) {
    PGO_FOREACH (vaddr, *entries)
        mark(drafts, *vaddr, PGO_MARK_ENTRY);
}

static void mark_pointer(struct pgo_drafts *drafts, const struct pgo_code_pointer *pointer) {
    const struct pgo_machine_function *user = pgo_machine_function_at(drafts->program, pointer->place);
    mark(drafts, pointer->target, pointer->is_dynamic || user ? PGO_MARK_ENTRY : PGO_MARK_IN_DATA);
    struct pgo_draft *draft = pgo_draft_at(drafts, pointer->target);
    if (draft && draft->function == user)
        draft->takes_own_address = true;
}

static int by_address(const void *left, const void *right) {
    const struct pgo_table_start *a = left, *b = right;
    return PGO_COMPARE(a->vaddr, b->vaddr) ?: PGO_COMPARE(a->function, b->function);
}

static void cross_reference(struct job *job, unsigned workers) {
    struct pgo_drafts *drafts = &job->drafts;
    const struct pgo_machine_program *program = drafts->program;
    PGO_LOCAL(pgo_table_starts, table_starts);
    for (unsigned worker = 0; worker < workers; worker++) {
        mark_entries(drafts, &job->findings[worker].entries);
        if (!program->is_lite)
            PGO_FOREACH (start, job->findings[worker].tables)
                PGO_PUSH(table_starts, *start);
    }
    mark_entries(drafts, &program->inner_symbols);
    PGO_FOREACH (pointer, drafts->pointers.inward)
        mark_pointer(drafts, pointer);
    for (uint32_t i = 0; i < program->functions.len; i++) {
        mark_entries(drafts, &drafts->at[i].references);
        PGO_FOREACH (table, drafts->at[i].tables)
            PGO_PUSH(table_starts, (struct pgo_table_start){table->vaddr, i});
    }
    PGO_SORT(table_starts, by_address);
    for (uint32_t i = 0; i < program->functions.len; i++)
        pgo_draft_read_tables(drafts, &drafts->at[i], &table_starts);
}

static struct pgo_draft *draft_of_whole(const struct pgo_drafts *drafts, const struct pgo_draft *draft) {
    return &drafts->at[pgo_machine_index(drafts->program, pgo_machine_whole(draft->function))];
}

/* BOLT gives up on all parts of a function at once. */
static void obstruct_split_functions(struct pgo_drafts *drafts) {
    struct pgo_draft *const end = drafts->at + drafts->program->functions.len;
    for (struct pgo_draft *draft = drafts->at; draft < end; draft++)
        draft_of_whole(drafts, draft)->spans_fragments |= draft->spans_fragments;
    for (struct pgo_draft *draft = drafts->at; draft < end; draft++)
        if (draft->body && draft_of_whole(drafts, draft)->spans_fragments)
            pgo_draft_obstruct(
                draft, "it is split, and a jump table or an exception leads from one part to another");
}

/* The whole job */

/* Returns whether any function is to be read. */
static bool start_drafts(struct pgo_drafts *drafts, struct pgo_machine_program *program,
                         const bool *is_chosen) {
    g_autofree bool *has_chosen_part = g_new0(bool, program->functions.len);
    for (uint32_t i = 0; i < program->functions.len; i++)
        has_chosen_part[pgo_machine_index(program, pgo_machine_whole(&program->functions.at[i]))] |=
            !is_chosen || is_chosen[i];
    *drafts = (struct pgo_drafts){.program = program, .at = g_new(struct pgo_draft, program->functions.len)};
    bool any = false;
    for (uint32_t i = 0; i < program->functions.len; i++) {
        struct pgo_machine_function *function = &program->functions.at[i];
        struct pgo_draft *draft = &drafts->at[i];
        *draft = (struct pgo_draft){.function = function};
        if (function->body || !has_chosen_part[pgo_machine_index(program, pgo_machine_whole(function))])
            continue;
        draft->body = function->body = g_new0(struct pgo_machine_body, 1);
        /* What is left over is often just the PLT, which is not worth a look at all other functions. */
        if (function->flaw)
            pgo_draft_abandon(draft, function->flaw);
        any |= !function->flaw;
    }
    return any;
}

static void drafts_deinit(struct pgo_drafts *drafts) {
    for (struct pgo_draft *draft = drafts->at; draft < drafts->at + drafts->program->functions.len; draft++) {
        PGO_FOREACH (table, draft->tables)
            PGO_FREE(table->targets);
        PGO_FREE(draft->tables);
        PGO_FREE(draft->table_jumps);
        PGO_FREE(draft->references);
        g_free(draft->marks);
        g_free(draft->effects);
    }
    g_free(drafts->at);
    pgo_pointers_deinit(&drafts->pointers);
}

static struct pgo_error *run(struct job *job, const struct pgo_parallel *parallel) {
    const size_t count = job->drafts.program->functions.len;
    pgo_pointers_init(&job->drafts.pointers, job->drafts.program);
    PGO_TRY(pgo_parallel_for_spans(parallel, "disassembling", count, FUNCTIONS_PER_TASK, sweep_span, job));
    PGO_TRY(pgo_parallel_for_spans(parallel, NULL, count, FUNCTIONS_PER_TASK, skim_span, job));
    cross_reference(job, pgo_parallel_workers(parallel));
    PGO_TRY(pgo_parallel_for_spans(parallel, NULL, count, FUNCTIONS_PER_TASK, finish_span, job));
    obstruct_split_functions(&job->drafts);
    return NULL;
}

struct pgo_error *pgo_machine_read_bodies(struct pgo_machine_program *program, const bool *is_chosen,
                                          const struct pgo_parallel *parallel) {
    if (program->functions.len == 0)
        return NULL;
    const unsigned workers = pgo_parallel_workers(parallel);
    struct job job = {.findings =
                          g_aligned_alloc0(workers, sizeof(struct findings), _Alignof(struct findings))};
    struct pgo_error *error = start_drafts(&job.drafts, program, is_chosen) ? run(&job, parallel) : NULL;

    for (unsigned worker = 0; worker < workers; worker++) {
        PGO_FREE(job.findings[worker].entries);
        PGO_FREE(job.findings[worker].tables);
    }
    g_aligned_free(job.findings);
    drafts_deinit(&job.drafts);
    return error;
}

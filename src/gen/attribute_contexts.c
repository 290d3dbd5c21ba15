#include "gen/attribute_contexts.h"

#include "gen/attribute.h"
#include "gen/placer.h"

enum { FEW_SHARES = 1 << 19 };

/* So many runs of an instruction belong to one node. */
struct share {
    struct pgo_context_node *node;
    const struct pgo_instruction *instruction;
    uint64_t count;
};

struct job {
    const struct pgo_execution *execution;
    const struct pgo_binary *binary;
    struct pgo_profile *profile;
    struct pgo_arena *arena;
    struct pgo_context_node *root;
    struct pgo_probe_index *probes;
    struct pgo_placer *placer;
    const struct pgo_extent *nearby; /* that of the last passage */
    PGO_VECTOR(struct share) shares;
    uint32_t summed_shares; /* how many were left when they were last summed */
};

static void mark_passages(const struct pgo_binary *binary, pgo_passages passages, bool *marks) {
    struct pgo_place from = {0};
    PGO_FOREACH (passage, passages) {
        from = pgo_place_at(binary, passage->from, from.extent);
        struct pgo_place to = pgo_place_at(binary, passage->to, from.extent);
        if (to.vaddr) {
            pgo_place_mark(binary, from, marks);
            pgo_place_mark(binary, to, marks);
        }
    }
}

struct pgo_error *pgo_contexts_read_code(struct pgo_execution *execution, const struct pgo_binary *binary,
                                         const struct pgo_contexts *contexts, enum pgo_detail detail,
                                         const struct pgo_parallel *parallel) {
    g_autofree bool *marks = g_new0(bool, binary->extents.len);
    PGO_FOREACH (stack, contexts->stacks)
        pgo_place_mark(binary, pgo_place_of_call(binary, stack->label), marks);
    mark_passages(binary, contexts->ranges, marks);
    mark_passages(binary, contexts->branches, marks);
    return pgo_execution_init_blank(execution, binary, marks, detail, parallel);
}

static void add_to_line(const struct job *job, struct pgo_samples *samples, struct pgo_location location,
                        uint64_t count) {
    pgo_accumulate(&pgo_samples_line(job->arena, samples, location)->count, count);
    pgo_accumulate(&samples->total, count);
}

static void add_target(const struct job *job, struct pgo_samples *samples, struct pgo_location location,
                       const struct pgo_name *callee, uint64_t count) {
    pgo_accumulate(&pgo_samples_target(job->arena, samples, location, callee)->count, count);
}

/* An inlined call is no branch, so its caller learns of it from the callee. */
static struct pgo_samples *credit_caller(const struct job *job, const struct pgo_context_node *callee,
                                         uint64_t count) {
    struct pgo_samples *caller = pgo_context_samples(job->arena, callee->parent);
    add_to_line(job, caller, callee->site, count);
    add_target(job, caller, callee->site, callee->name, count);
    return caller;
}

/* Probes: those of blocks count ranges, and those of calls count branches. */

/* A node mostly has just the lines of one scope, and then the guess is right. */
static struct pgo_line *line_near(const struct job *job, struct pgo_samples *samples, uint32_t guess,
                                  struct pgo_location location) {
    if (guess < samples->lines.len && !pgo_location_compare(samples->lines.at[guess].location, location))
        return &samples->lines.at[guess];
    return pgo_samples_line(job->arena, samples, location);
}

/* The scope's other probes are cold rather than unknown. */
static void fill(const struct job *job, struct pgo_samples *samples, pgo_blank_lines blank) {
    if (samples->lines.len == 0) {
        samples->lines.at = pgo_arena_copy(job->arena, blank.at, blank.len * sizeof *blank.at);
        samples->lines.len = samples->lines.capacity = blank.len;
        return;
    }
    for (uint32_t i = 0; i < blank.len; i++)
        line_near(job, samples, i, blank.at[i].location);
}

static void add_block_probe(const struct job *job, const struct pgo_passage *range,
                            const struct pgo_listing *listing, const struct pgo_indexed_probe *probe) {
    struct pgo_context_node *node = pgo_placer_node(job->placer, range->context, listing, probe->scope);
    if (node->filled_from != probe->scope) {
        node->filled_from = probe->scope;
        fill(job, node->samples, pgo_probes_as_lines(job->probes, listing, probe->scope));
    }
    pgo_accumulate(&line_near(job, node->samples, probe->line, probe->location)->count, range->count);
    pgo_accumulate(&node->samples->total, range->count);
    if (probe->location.line_offset != PGO_ENTRY_PROBE)
        return;
    pgo_accumulate(&node->samples->head, range->count);
    if (probe->scope->caller && node->parent != job->root)
        credit_caller(job, node, range->count)->checksum = probe->scope->caller->checksum;
}

static void add_probe_range(const struct job *job, const struct pgo_passage *range,
                            const struct pgo_listing *listing, uint32_t first, uint32_t last) {
    pgo_indexed_probes probes = pgo_probes_between(job->probes, listing, first, last);
    PGO_FOREACH (probe, probes)
        if (!probe->is_call)
            add_block_probe(job, range, listing, probe);
}

static void add_probe_branch(const struct job *job, const struct pgo_passage *branch, struct pgo_spot from,
                             const struct pgo_listing *callee) {
    const struct pgo_indexed_probe *probe = pgo_probe_of_call(job->probes, from);
    if (!probe)
        return;
    struct pgo_samples *samples =
        pgo_placer_node(job->placer, branch->context, from.listing, probe->scope)->samples;
    add_to_line(job, samples, (struct pgo_location){probe->location.line_offset, 0}, branch->count);
    if (callee)
        add_target(job, samples, probe->location, pgo_callee_name(job->binary, callee), branch->count);
}

/* Lines: a line counts as often as its hottest instruction, and a total counts instructions run. */

static int by_node_and_instruction(const void *left, const void *right) {
    const struct share *a = left, *b = right;
    return PGO_COMPARE((uintptr_t)a->node, (uintptr_t)b->node)
               ?: PGO_COMPARE((uintptr_t)a->instruction, (uintptr_t)b->instruction);
}

/* Several stacks may share a node, so an instruction's count is known only in the end. */
static void sum_shares(struct job *job) {
    PGO_SORT(job->shares, by_node_and_instruction);
    uint32_t kept = 0;
    PGO_FOREACH (share, job->shares) {
        if (kept && by_node_and_instruction(&job->shares.at[kept - 1], share) == 0)
            pgo_accumulate(&job->shares.at[kept - 1].count, share->count);
        else
            job->shares.at[kept++] = *share;
    }
    job->shares.len = job->summed_shares = kept;
}

static void add_line_range(struct job *job, const struct pgo_passage *range,
                           const struct pgo_listing *listing, uint32_t first, uint32_t last) {
    if (job->shares.len / 2 > MAX(job->summed_shares, (uint32_t)FEW_SHARES))
        sum_shares(job);
    for (const struct pgo_instruction *at = &listing->instructions.at[first];
         at <= &listing->instructions.at[last]; at++)
        if (at->scope)
            PGO_PUSH(job->shares,
                     (struct share){pgo_placer_node(job->placer, range->context, listing, at->scope), at,
                                    range->count});
}

static struct pgo_location line_of(const struct job *job, const struct pgo_instruction *instruction) {
    return pgo_locate(&job->profile->traits, instruction->scope, instruction->line,
                      instruction->discriminator);
}

static void add_line_branch(const struct job *job, const struct pgo_passage *branch, struct pgo_spot from,
                            const struct pgo_listing *callee) {
    if (!callee || !callee->extent->is_entry)
        return;
    const struct pgo_name *name = pgo_callee_name(job->binary, callee);
    const struct pgo_instruction *at = from.listing ? &from.listing->instructions.at[from.index] : NULL;
    struct pgo_context_node *caller = job->root;
    struct pgo_location site = {0};
    if (at && at->scope) {
        caller = pgo_placer_node(job->placer, branch->context, from.listing, at->scope);
        site = line_of(job, at);
        add_target(job, caller->samples, site, name, branch->count);
    }
    pgo_accumulate(&pgo_context_samples(job->arena, pgo_context_child(job->arena, caller, site, name))->head,
                   branch->count);
}

static void finish_lines(struct job *job) {
    sum_shares(job);
    PGO_FOREACH (share, job->shares) {
        struct pgo_samples *samples = share->node->samples;
        pgo_line_raise(&job->profile->traits,
                       pgo_samples_line(job->arena, samples, line_of(job, share->instruction)),
                       share->instruction, share->count);
        pgo_accumulate(&samples->total, share->count);
    }
    PGO_LOCAL(pgo_context_nodes, nodes);
    nodes = pgo_context_list(job->root);
    for (uint32_t i = nodes.len; i--;) {
        const struct pgo_context_node *node = nodes.at[i];
        if (node->samples && !node->samples->head && node->parent != job->root)
            credit_caller(job, node, pgo_context_entries(node));
    }
    PGO_FOREACH (node, nodes)
        if ((*node)->samples)
            pgo_raise_lines_to_calls((*node)->samples);
}

/* Both */

static void add_range(struct job *job, const struct pgo_passage *range, struct pgo_gen_tally *tally) {
    struct pgo_place first = pgo_place_at(job->binary, range->from, job->nearby);
    job->nearby = first.extent;
    struct pgo_place last = pgo_place_at(job->binary, range->to, first.extent);
    if (!first.vaddr || !last.vaddr)
        return;
    struct pgo_spot ends[2];
    enum pgo_range_fate fate = pgo_execution_find_range(job->execution, first, last, ends);
    pgo_accumulate(&tally->ranges[fate], range->count);
    if (fate != PGO_RANGE_USED)
        return;
    for (const struct pgo_listing *listing = ends[0].listing; listing <= ends[1].listing; listing++) {
        if (listing->instructions.len == 0)
            continue;
        uint32_t from = listing == ends[0].listing ? ends[0].index : 0;
        uint32_t to = listing == ends[1].listing ? ends[1].index : listing->instructions.len - 1;
        if (job->binary->has_probes)
            add_probe_range(job, range, listing, from, to);
        else
            add_line_range(job, range, listing, from, to);
    }
}

static void add_branch(const struct job *job, const struct pgo_passage *branch) {
    struct pgo_place to = pgo_place_at(job->binary, branch->to, job->nearby);
    if (!to.vaddr)
        return;
    struct pgo_spot from =
        pgo_execution_find(job->execution, pgo_place_at(job->binary, branch->from, to.extent));
    const struct pgo_listing *callee =
        to.extent && to.extent->start == to.vaddr ? pgo_code_listing(job->execution->code, to.extent) : NULL;
    (job->binary->has_probes ? add_probe_branch : add_line_branch)(job, branch, from, callee);
}

void pgo_attribute_contexts(const struct pgo_execution *execution, const struct pgo_contexts *contexts,
                            uint32_t max_depth, struct pgo_profile *profile, struct pgo_context_node *root,
                            struct pgo_gen_tally *tally) {
    PGO_GUARD(pgo_probe_index_deinit) struct pgo_probe_index probes = {.code = execution->code};
    PGO_OWNED(pgo_placer) *placer = pgo_placer_create(execution, &probes, contexts, max_depth, profile, root);
    struct job job = {execution, execution->code->binary, profile, &profile->arena, root,
                      &probes,   .placer = placer};
    const struct pgo_passage *ranges = contexts->ranges.at, *branches = contexts->branches.at;
    for (uint32_t context = 0, range = 0, branch = 0; context <= contexts->stacks.len; context++) {
        for (; range < contexts->ranges.len && ranges[range].context == context; range++)
            add_range(&job, &ranges[range], tally);
        for (; branch < contexts->branches.len && branches[branch].context == context; branch++)
            add_branch(&job, &branches[branch]);
    }
    if (!job.binary->has_probes)
        finish_lines(&job);
    PGO_FREE(job.shares);
}

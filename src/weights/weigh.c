#include "weights/weigh.h"

/* Indirect calls */

static int most_frequent_first(const void *left, const void *right) {
    const struct pgo_target *a = left, *b = right;
    return PGO_COMPARE(b->count, a->count) ?: PGO_COMPARE(pgo_name_guid(b->name), pgo_name_guid(a->name));
}

void pgo_dispatch_init(struct pgo_dispatch *dispatch, const struct pgo_annotation *job,
                       const struct pgo_ir_instruction *call, struct pgo_key key) {
    *dispatch = (struct pgo_dispatch){0};
    struct pgo_inlinee_span inlinees = pgo_key_inlinees(key);
    PGO_FOREACH (inlinee, inlinees) {
        uint64_t entries = pgo_inlinee_entries(job, *inlinee);
        if (g_hash_table_contains(job->inlined, *inlinee))
            PGO_PUSH(dispatch->promoted, (struct pgo_target){key.location, (*inlinee)->name, entries});
        else if (!job->traits.contexts) /* a context lists every call among its targets */
            pgo_accumulate(&dispatch->total, entries);
    }
    struct pgo_target_span targets = pgo_key_targets(key);
    PGO_FOREACH (target, targets) {
        if (g_hash_table_contains(job->inlined,
                                  pgo_samples_find_inlinee(key.samples, key.location, target->name)))
            continue;
        uint64_t count = pgo_instruction_share(job, call, target->count);
        PGO_PUSH(dispatch->others, (struct pgo_target){key.location, target->name, count});
        pgo_accumulate(&dispatch->total, count);
    }
    PGO_SORT(dispatch->promoted, most_frequent_first);
    PGO_SORT(dispatch->others, most_frequent_first);
}

void pgo_dispatch_deinit(struct pgo_dispatch *dispatch) {
    PGO_FREE(dispatch->promoted);
    PGO_FREE(dispatch->others);
}

/* Blocks */

static struct pgo_weight known(uint64_t count) {
    return (struct pgo_weight){.count = count, .is_known = true};
}

static struct pgo_weight weigh_instruction(struct pgo_records *records,
                                           const struct pgo_ir_instruction *instruction) {
    const struct pgo_annotation *job = records->job;
    bool by_probe = job->keys == PGO_IR_KEYS_PROBES;
    struct pgo_key key = by_probe || instruction->speaks_for_block ? pgo_records_key(records, instruction)
                                                                   : (struct pgo_key){0};
    if (!key.samples)
        return (struct pgo_weight){0};
    if (instruction->kind == PGO_SITE_INDIRECT_CALL && pgo_key_inlinees(key).len) {
        /* What promotion has left of the call sees only the other targets. */
        PGO_GUARD(pgo_dispatch_deinit) struct pgo_dispatch dispatch;
        pgo_dispatch_init(&dispatch, job, instruction, key);
        if (dispatch.promoted.len)
            return known(dispatch.total);
    }
    const struct pgo_samples *inlinee =
        instruction->kind == PGO_SITE_CALL && !by_probe && !job->traits.contexts
            ? pgo_samples_find_inlinee(key.samples, key.location, instruction->callee->name)
            : NULL;
    /* It was inlined in the last build, and is not worth that now. Or only the linker can do so again. */
    if (inlinee)
        return known(instruction->callee->presence != PGO_IR_STANDS_ALONE && !job->options->no_inlining
                         ? pgo_inlinee_entries(job, inlinee)
                         : 0);
    const struct pgo_line *line = pgo_key_line(key);
    return line ? known(pgo_instruction_share(job, instruction, line->count)) : (struct pgo_weight){0};
}

/* Samples get lost, but are seldom made up, so the largest count is the best. */
static struct pgo_weight weigh_block(struct pgo_records *records, const struct pgo_ir_block *block) {
    struct pgo_weight weight = {0};
    PGO_FOREACH (instruction, block->instructions) {
        struct pgo_weight own = weigh_instruction(records, instruction);
        weight.is_known |= own.is_known;
        weight.count = MAX(weight.count, own.count);
    }
    return weight;
}

/* Edges */

/* The graph that inference sees has one edge where a switch has several. */
struct merged_edges {
    struct pgo_cfg cfg;
    PGO_VECTOR(struct pgo_weight) weights;
    PGO_VECTOR(uint32_t) copies; /* how many of the body's edges each stands for */
    uint32_t *merged_into;       /* by edge of the body */
};

static void merged_edges_init(struct merged_edges *merged, const struct pgo_ir_body *body) {
    const struct pgo_adjacency successors = body->cfg.successors;
    *merged = (struct merged_edges){.merged_into = g_new(uint32_t, successors.firsts[body->cfg.block_count])};
    g_autofree uint32_t *latest_into = g_new0(uint32_t, body->cfg.block_count);
    PGO_LOCAL(pgo_edges, edges);
    for (uint32_t from = 0; from < body->cfg.block_count; from++) {
        for (uint32_t edge = successors.firsts[from]; edge < successors.firsts[from + 1]; edge++) {
            uint32_t to = successors.neighbours[edge], *latest = &latest_into[to];
            if (*latest >= edges.len || edges.at[*latest].from != from || edges.at[*latest].to != to) {
                bool unwinds = edge > successors.firsts[from] && pgo_ir_ends_with_invoke(&body->blocks[from]);
                *latest = edges.len;
                PGO_PUSH(edges, (struct pgo_edge){from, to});
                PGO_PUSH(merged->weights,
                         (struct pgo_weight){.is_unlikely = unwinds || body->blocks[to].is_dead_end});
                PGO_PUSH(merged->copies, 0);
            }
            merged->merged_into[edge] = *latest;
            merged->copies.at[*latest]++;
        }
    }
    pgo_cfg_init(&merged->cfg, body->cfg.block_count, edges);
}

static void merged_edges_deinit(struct merged_edges *merged) {
    pgo_cfg_deinit(&merged->cfg);
    PGO_FREE(merged->weights);
    PGO_FREE(merged->copies);
    g_free(merged->merged_into);
}

static void infer(struct pgo_weighing *weighing, const struct pgo_ir_body *body) {
    PGO_GUARD(merged_edges_deinit) struct merged_edges merged;
    merged_edges_init(&merged, body);
    /* Some of the function ran, so it was entered. */
    if (weighing->blocks[0].is_known && !weighing->blocks[0].count)
        weighing->blocks[0].count = 1;
    pgo_cfg_infer_flow(&merged.cfg, &PGO_SAMPLE_LOADER_COSTS, weighing->blocks, merged.weights.at);
    for (uint32_t edge = 0; edge < body->cfg.successors.firsts[body->cfg.block_count]; edge++) {
        uint64_t *left = &merged.weights.at[merged.merged_into[edge]].count;
        uint32_t copies = merged.copies.at[merged.merged_into[edge]]--;
        weighing->edges[edge] = *left / copies + (*left % copies != 0);
        *left -= weighing->edges[edge];
    }
}

void pgo_weighing_init(struct pgo_weighing *weighing, const struct pgo_annotation *job,
                       const struct pgo_ir_body *body, const struct pgo_samples *samples) {
    uint32_t block_count = body->cfg.block_count;
    *weighing = (struct pgo_weighing){g_new(struct pgo_weight, block_count),
                                      g_new0(uint64_t, body->cfg.successors.firsts[block_count])};
    PGO_GUARD(pgo_records_deinit) struct pgo_records records = {.job = job, .samples = samples};
    bool is_known = false, has_run = false;
    for (uint32_t block = 0; block < block_count; block++) {
        weighing->blocks[block] = weigh_block(&records, &body->blocks[block]);
        is_known |= weighing->blocks[block].is_known;
        has_run |= weighing->blocks[block].count > 0;
    }
    if (!is_known)
        g_clear_pointer(&weighing->blocks, g_free);
    else if (has_run && block_count > 1)
        infer(weighing, body);
}

void pgo_weighing_deinit(struct pgo_weighing *weighing) {
    g_free(weighing->blocks);
    g_free(weighing->edges);
}

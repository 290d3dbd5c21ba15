#include "refresh/bolt/carry.h"

#include "refresh/bolt/graphs.h"
#include "refresh/bolt/lenders.h"
#include "refresh/bolt/numbers.h"
#include "refresh/bolt/sketch.h"

static void sketch_init(struct pgo_sketch *sketch, const struct pgo_carrier *carrier,
                        struct pgo_routine *routine) {
    const struct pgo_machine_body *body = routine->function->body;
    uint32_t edge_count = pgo_edge_count(&body->cfg);
    *sketch = (struct pgo_sketch){.carrier = carrier,
                                  .routine = routine,
                                  .body = body,
                                  .blocks = g_new0(struct pgo_weight, body->blocks.len),
                                  .edges = g_new0(struct pgo_weight, edge_count + 1),
                                  .old_edges = pgo_no_indices(edge_count),
                                  .lent = g_new0(uint64_t, edge_count + 1)};
}

static void sketch_deinit(struct pgo_sketch *sketch) {
    g_free(sketch->blocks);
    g_free(sketch->edges);
    g_free(sketch->old_edges);
    g_free(sketch->lent);
}

/* Blocks and edges */

/* Fills in `old_edges` for the blocks that have origins. */
static void match_edges(const struct pgo_cfg *old, const struct pgo_cfg *new, const uint32_t *origins,
                        uint32_t *old_edges) {
    g_autofree uint32_t *edge_into = pgo_no_indices(old->block_count);
    for (uint32_t block = 0; block < new->block_count; block++) {
        if (origins[block] == PGO_NO_BLOCK)
            continue;
        uint32_t old_first = old->successors.firsts[origins[block]],
                 old_end = old->successors.firsts[origins[block] + 1];
        uint32_t first = new->successors.firsts[block], end = new->successors.firsts[block + 1];
        for (uint32_t edge = old_first; edge < old_end; edge++)
            edge_into[old->successors.neighbours[edge]] = edge;
        for (uint32_t edge = first; edge < end; edge++) {
            uint32_t target = origins[new->successors.neighbours[edge]];
            if (target != PGO_NO_BLOCK && old_first <= edge_into[target] && edge_into[target] < old_end) {
                old_edges[edge] = edge_into[target];
                edge_into[target] = PGO_NO_EDGE;
            }
        }
        /* Of a condition's two ways, one tells the other. */
        uint32_t *ways = &old_edges[first];
        if (end - first == 2 && old_end - old_first == 2 &&
            (ways[0] == PGO_NO_EDGE) != (ways[1] == PGO_NO_EDGE)) {
            int found = ways[0] == PGO_NO_EDGE;
            ways[!found] = old_first + (ways[found] == old_first);
        }
    }
}

/* Returns the origins of the blocks of `new` in an old routine, and fills in `old_edges`. */
static uint32_t *match(const struct pgo_sketch *sketch, const struct pgo_routine *old,
                       const uint32_t *aligned, struct pgo_graph *new, uint32_t *old_edges) {
    const struct pgo_graph *graph = pgo_old_graph(sketch->carrier->old, old);
    uint32_t *origins = pgo_graph_origins(graph, new, aligned);
    for (uint32_t block = 0; block < new->cfg.block_count; block++)
        if (pgo_block_only_passes_on(sketch->body, block))
            origins[block] = PGO_NO_BLOCK;
    match_edges(&graph->cfg, &new->cfg, origins, old_edges);
    return origins;
}

static void inherit(struct pgo_sketch *sketch, struct pgo_graph *graph) {
    const struct pgo_routine *partner = sketch->routine->partner;
    const uint32_t *origins = sketch->routine->origins =
        match(sketch, partner, partner->aligned, graph, sketch->old_edges);
    for (uint32_t block = 0; block < graph->cfg.block_count; block++)
        if (origins[block] != PGO_NO_BLOCK)
            sketch->blocks[block] = pgo_known(partner->traffic->blocks[origins[block]]);
    for (uint32_t edge = 0; edge < pgo_edge_count(&graph->cfg); edge++)
        if (sketch->old_edges[edge] != PGO_NO_EDGE)
            sketch->edges[edge] = pgo_known(partner->traffic->edges[sketch->old_edges[edge]].count);
    PGO_FILTER(trait, graph->traits, origins[trait->block] == PGO_NO_BLOCK);
}

/* The graph keeps only the traits of the blocks that are still without counts. */
static void borrow(struct pgo_sketch *sketch, struct pgo_graph *graph, const struct pgo_routine *lender) {
    if (graph->traits.len == 0)
        return;
    const struct pgo_cfg *cfg = &graph->cfg;
    g_autofree uint32_t *edges = pgo_no_indices(pgo_edge_count(cfg));
    g_autofree uint32_t *origins = match(sketch, lender, NULL, graph, edges);
    for (uint32_t block = 0; block < cfg->block_count; block++) {
        uint32_t first = cfg->successors.firsts[block], end = cfg->successors.firsts[block + 1];
        uint64_t has_any = 0;
        for (uint32_t edge = first; edge < end; edge++)
            has_any |= sketch->lent[edge];
        for (uint32_t edge = first; !has_any && edge < end; edge++)
            sketch->lent[edge] = edges[edge] == PGO_NO_EDGE ? 0 : lender->traffic->edges[edges[edge]].count;
    }
    PGO_FILTER(trait, graph->traits, origins[trait->block] == PGO_NO_BLOCK);
}

/* Calls */

static struct pgo_taken scale_taken(struct pgo_taken taken, uint64_t count) {
    return (struct pgo_taken){
        count, taken.count ? pgo_round((double)taken.mispredicts * (double)count / (double)taken.count) : 0};
}

static bool is_indirect_call(const struct pgo_machine_instruction *instruction) {
    return pgo_role_is_call(instruction->role) && !instruction->is_direct;
}

static void add_indirect_call(const struct pgo_sketch *sketch, uint32_t instruction, uint32_t old_instruction,
                              double scale) {
    pgo_call_counts calls = pgo_traffic_calls_at(sketch->routine->partner->traffic, old_instruction);
    PGO_FOREACH (call, calls)
        PGO_PUSH(sketch->routine->traffic->calls,
                 (struct pgo_call_count){
                     instruction, call->callee ? call->callee->partner : NULL,
                     .taken = scale_taken(call->taken, pgo_round((double)call->taken.count * scale))});
}

/* The indirect calls of a block and of its origin are paired in order. */
static void add_indirect_calls(const struct pgo_sketch *sketch, uint32_t block) {
    const struct pgo_routine *routine = sketch->routine, *partner = routine->partner;
    uint32_t origin = routine->origins ? routine->origins[block] : PGO_NO_BLOCK;
    if (origin == PGO_NO_BLOCK || partner->traffic->blocks[origin] == 0)
        return;
    const struct pgo_machine_body *old = partner->function->body;
    double scale = (double)routine->traffic->blocks[block] / (double)partner->traffic->blocks[origin];
    for (uint32_t i = sketch->body->blocks.at[block].first, k = old->blocks.at[origin].first;
         i < sketch->body->blocks.at[block].end && k < old->blocks.at[origin].end;) {
        bool here = is_indirect_call(&sketch->body->instructions.at[i]),
             there = is_indirect_call(&old->instructions.at[k]);
        if (here && there)
            add_indirect_call(sketch, i, k, scale);
        i += !here || there;
        k += !there || here;
    }
}

static void add_direct_calls(const struct pgo_sketch *sketch, uint32_t block) {
    struct pgo_routine *routine = sketch->routine;
    for (uint32_t i = sketch->body->blocks.at[block].first; i < sketch->body->blocks.at[block].end; i++) {
        const struct pgo_machine_instruction *instruction = &sketch->body->instructions.at[i];
        if (!pgo_role_is_call(instruction->role) || !instruction->is_direct)
            continue;
        struct pgo_call_count call = pgo_build_direct_call(sketch->carrier->new, routine, i);
        call.taken.count = routine->traffic->blocks[block];
        if (instruction->role == PGO_ROLE_CONDITIONAL_TAIL_CALL)
            call.taken.count -= MIN(call.taken.count, pgo_routine_block_samples(routine, block, true));
        PGO_PUSH(routine->traffic->calls, call);
    }
}

static void fill_in(struct pgo_sketch *sketch) {
    if (sketch->carrier->has_branches) {
        pgo_sketch_complete_flow(sketch);
    } else {
        pgo_sketch_complete_samples(sketch);
    }
    struct pgo_traffic *traffic = pgo_routine_clear(sketch->routine);
    for (uint32_t block = 0; block < sketch->body->blocks.len; block++)
        traffic->blocks[block] = sketch->blocks[block].count;
    if (!sketch->carrier->has_branches)
        return;
    for (uint32_t edge = 0; edge < pgo_edge_count(&sketch->body->cfg); edge++) {
        uint32_t old = sketch->old_edges[edge];
        traffic->edges[edge] = scale_taken(old == PGO_NO_EDGE ? (struct pgo_taken){0}
                                                              : sketch->routine->partner->traffic->edges[old],
                                           sketch->edges[edge].count);
    }
    for (uint32_t block = 0; block < sketch->body->blocks.len; block++) {
        if (traffic->blocks[block]) {
            add_direct_calls(sketch, block);
            add_indirect_calls(sketch, block);
        }
    }
}

static void copy_traffic(const struct pgo_carrier *carrier, struct pgo_routine *routine) {
    const struct pgo_machine_body *body = routine->function->body;
    const struct pgo_traffic *old = routine->partner->traffic;
    struct pgo_traffic *traffic = pgo_routine_clear(routine);
    memcpy(traffic->blocks, old->blocks, body->blocks.len * sizeof *old->blocks);
    memcpy(traffic->edges, old->edges, pgo_edge_count(&body->cfg) * sizeof *old->edges);
    PGO_FOREACH (call, old->calls) {
        struct pgo_call_count copy = {call->instruction,
                                      .callee = call->callee ? call->callee->partner : NULL};
        if (body->instructions.at[call->instruction].is_direct)
            copy = pgo_build_direct_call(carrier->new, routine, call->instruction);
        copy.taken = call->taken;
        PGO_PUSH(traffic->calls, copy);
    }
}

void pgo_carry_from_partner(const struct pgo_carrier *carrier, struct pgo_routine *routine) {
    routine->is_unchanged = pgo_bodies_are_alike(routine->partner->function->body, routine->function->body);
    if (routine->is_unchanged) {
        copy_traffic(carrier, routine);
        return;
    }
    PGO_GUARD(sketch_deinit) struct pgo_sketch sketch;
    sketch_init(&sketch, carrier, routine);
    PGO_GUARD(pgo_graph_deinit) struct pgo_graph graph;
    pgo_graph_init(&graph, carrier->new, routine);
    inherit(&sketch, &graph);
    PGO_LOCAL(pgo_lenders, lenders);
    lenders = pgo_former_callees(carrier, routine);
    PGO_FOREACH (lender, lenders)
        borrow(&sketch, &graph, *lender);
    fill_in(&sketch);
}

void pgo_carry_from_callers(const struct pgo_carrier *carrier, struct pgo_routine *routine) {
    routine->is_unchanged = false;
    g_clear_pointer(&routine->origins, g_free);
    PGO_GUARD(sketch_deinit) struct pgo_sketch sketch;
    sketch_init(&sketch, carrier, routine);
    sketch.blocks[0] = pgo_known(routine->entries);
    PGO_GUARD(pgo_graph_deinit) struct pgo_graph graph;
    pgo_graph_init(&graph, carrier->new, routine);
    if (routine->partner && routine->partner->traffic)
        borrow(&sketch, &graph, routine->partner);
    const struct pgo_routine *caller = routine->main_caller;
    if (caller->partner && caller->partner->traffic) {
        PGO_LOCAL(pgo_lenders, lenders);
        lenders = pgo_former_callees(carrier, caller);
        PGO_PUSH(lenders, caller->partner);
        PGO_FOREACH (lender, lenders)
            borrow(&sketch, &graph, *lender);
    }
    fill_in(&sketch);
}

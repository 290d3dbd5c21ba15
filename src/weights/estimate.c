/* Some blocks show by themselves that they seldom run. That passes to the blocks that must lead to them, and
 * to loops that have no other way out. A branch then goes by how its successors compare, and by which of them
 * leave its loop; failing that, by what it tests. */
#include "weights/estimate.h"

#include "cfg/structure.h"

/* Levels say how often a block runs, on a scale of their own. */
enum { NEVER = 0, RARELY = 1, COLD = 0xffff, USUAL = 0xfffff };
#define NO_LEVEL UINT32_MAX

enum { ITERATIONS_PER_LOOP = 31 };

struct estimate {
    const struct pgo_cfg *cfg;
    const struct pgo_ir_hints *hints;
    uint32_t *dominators;
    struct pgo_forest post_dominators;
    struct pgo_loops loops;
    struct pgo_cfg exits; /* from each loop's header to the blocks that it leaves to */
    uint32_t *block_levels, *loop_levels;
    uint32_t *known_successors, *known_exits; /* how many of the leading ones are known to have a level */
    PGO_VECTOR(uint32_t) pending_blocks, pending_loops;
};

static uint32_t loop_of(const struct estimate *estimate, uint32_t block) {
    return estimate->loops.headers[block];
}

/* Whether `inner` lies in a loop that `outer` does not. */
static bool is_deeper(const struct estimate *estimate, uint32_t inner, uint32_t outer) {
    uint32_t loop = loop_of(estimate, inner);
    return loop != PGO_NO_BLOCK && !pgo_loop_contains(&estimate->loops, loop, outer);
}

static void list_exits(struct estimate *estimate) {
    PGO_LOCAL(pgo_edges, exits);
    for (uint32_t block = 0; block < estimate->cfg->block_count; block++) {
        struct pgo_blocks successors = pgo_neighbours(estimate->cfg->successors, block);
        PGO_FOREACH (next, successors)
            for (uint32_t loop = loop_of(estimate, block);
                 loop != PGO_NO_BLOCK && !pgo_loop_contains(&estimate->loops, loop, *next);
                 loop = estimate->loops.parents[loop])
                PGO_PUSH(exits, (struct pgo_edge){loop, *next});
    }
    pgo_cfg_init(&estimate->exits, estimate->cfg->block_count, exits);
}

/* Levels */

static uint32_t edge_level(const struct estimate *estimate, uint32_t from, uint32_t to) {
    return is_deeper(estimate, to, from) ? estimate->loop_levels[loop_of(estimate, to)]
                                         : estimate->block_levels[to];
}

/* NO_LEVEL unless all have one. A large switch is asked once for each case, so `*known` saves the place. */
static uint32_t highest_level(const struct estimate *estimate, uint32_t from, struct pgo_blocks targets,
                              uint32_t *known) {
    while (*known < targets.len && edge_level(estimate, from, targets.at[*known]) != NO_LEVEL)
        ++*known;
    if (!targets.len || *known < targets.len)
        return NO_LEVEL;
    uint32_t highest = NEVER;
    PGO_FOREACH (target, targets)
        highest = MAX(highest, edge_level(estimate, from, *target));
    return highest;
}

/* Returns false if the block has a level already. */
static bool settle(struct estimate *estimate, uint32_t block, uint32_t level) {
    if (estimate->block_levels[block] != NO_LEVEL)
        return false;
    estimate->block_levels[block] = level;
    struct pgo_blocks predecessors = pgo_neighbours(estimate->cfg->predecessors, block);
    PGO_FOREACH (before, predecessors) {
        if (is_deeper(estimate, *before, block))
            PGO_PUSH(estimate->pending_loops, loop_of(estimate, *before));
        else
            PGO_PUSH(estimate->pending_blocks, *before);
    }
    return true;
}

/* The dominators that always lead to the block run as often as it does, if they are in the same loop. */
static void settle_upwards(struct estimate *estimate, uint32_t block, uint32_t level) {
    if (block != 0 && estimate->dominators[block] == PGO_NO_BLOCK)
        return;
    for (uint32_t earlier = block; earlier != PGO_NO_BLOCK && !is_deeper(estimate, block, earlier) &&
                                   pgo_forest_contains(&estimate->post_dominators, block, earlier);
         earlier = estimate->dominators[earlier]) {
        if (is_deeper(estimate, earlier, block))
            PGO_PUSH(estimate->pending_loops, loop_of(estimate, earlier));
        else if (!settle(estimate, earlier, level))
            break;
    }
}

static void settle_loop(struct estimate *estimate, uint32_t loop) {
    if (estimate->loop_levels[loop] != NO_LEVEL)
        return;
    uint32_t level = highest_level(estimate, loop, pgo_neighbours(estimate->exits.successors, loop),
                                   &estimate->known_exits[loop]);
    if (level == NO_LEVEL)
        return;
    /* A loop that is never left may still be entered once. */
    estimate->loop_levels[loop] = MAX(level, (uint32_t)RARELY);
    struct pgo_blocks predecessors = pgo_neighbours(estimate->cfg->predecessors, loop);
    PGO_FOREACH (before, predecessors)
        PGO_PUSH(estimate->pending_blocks, *before);
}

static void find_levels(struct estimate *estimate) {
    static const uint32_t levels[] = {[PGO_IR_CALLS_COLD_CODE] = COLD,
                                      [PGO_IR_HANDLES_EXCEPTION] = RARELY,
                                      [PGO_IR_NEVER_RETURNS] = RARELY,
                                      [PGO_IR_IS_UNREACHABLE] = NEVER};
    uint32_t count;
    g_autofree uint32_t *order = pgo_cfg_reverse_postorder(estimate->cfg, &count);
    for (uint32_t i = 0; i < count; i++) {
        enum pgo_ir_omen omen = estimate->hints[order[i]].omen;
        if (omen && !estimate->post_dominators.firsts) {
            g_autofree uint32_t *parents = pgo_cfg_post_dominators(estimate->cfg);
            pgo_forest_init(&estimate->post_dominators, estimate->cfg->block_count, parents);
            list_exits(estimate);
            estimate->known_successors = g_new0(uint32_t, estimate->cfg->block_count);
            estimate->known_exits = g_new0(uint32_t, estimate->cfg->block_count);
        }
        if (omen)
            settle_upwards(estimate, order[i], levels[omen]);
    }
    while (estimate->pending_blocks.len || estimate->pending_loops.len) {
        while (estimate->pending_loops.len)
            settle_loop(estimate, estimate->pending_loops.at[--estimate->pending_loops.len]);
        while (estimate->pending_blocks.len) {
            uint32_t block = estimate->pending_blocks.at[--estimate->pending_blocks.len];
            uint32_t level =
                estimate->block_levels[block] == NO_LEVEL
                    ? highest_level(estimate, block, pgo_neighbours(estimate->cfg->successors, block),
                                    &estimate->known_successors[block])
                    : NO_LEVEL;
            if (level != NO_LEVEL)
                settle_upwards(estimate, block, level);
        }
    }
}

/* Branches */

static uint32_t lower(uint32_t level, uint32_t divisor) {
    return level == NEVER ? NEVER : MAX((level == NO_LEVEL ? USUAL : level) / divisor, (uint32_t)RARELY);
}

/* Returns false if no successor stands out. */
static bool weigh_by_levels(const struct estimate *estimate, uint32_t block, uint32_t *weights) {
    struct pgo_blocks successors = pgo_neighbours(estimate->cfg->successors, block);
    bool is_known = false, can_go_on = false;
    for (uint32_t i = 0; i < successors.len; i++) {
        uint32_t level = edge_level(estimate, block, successors.at[i]);
        if (is_deeper(estimate, block, successors.at[i]))
            level = lower(level, ITERATIONS_PER_LOOP);
        else if (i < 2 && estimate->hints[block].defeats_itself[i] &&
                 loop_of(estimate, block) != PGO_NO_BLOCK)
            level = lower(level, 2);
        is_known |= level != NO_LEVEL;
        can_go_on |= level != NEVER;
        weights[i] = level == NO_LEVEL ? USUAL : level;
    }
    return is_known && can_go_on;
}

static void weigh_by_test(const struct pgo_ir_hints *hints, uint32_t ways, uint32_t *weights) {
    static const struct {
        uint32_t holds, fails;
    } odds[] = {[PGO_IR_TESTS_SPECIAL_CASE] = {3, 5}, [PGO_IR_TESTS_NAN] = {1, (1 << 20) - 1}};
    for (uint32_t i = 0; i < ways; i++)
        weights[i] = 1;
    if (hints->test) {
        weights[hints->is_negated] = odds[hints->test].holds;
        weights[!hints->is_negated] = odds[hints->test].fails;
    }
}

static void normalize(uint32_t *weights, uint32_t ways) {
    uint64_t total = 0;
    for (uint32_t i = 0; i < ways; i++)
        total += weights[i];
    for (uint32_t i = 0; total && i < ways; i++)
        weights[i] = ((uint64_t)weights[i] * PGO_CERTAIN + total / 2) / total;
}

static void estimate_deinit(struct estimate *estimate) {
    g_free(estimate->dominators);
    pgo_forest_deinit(&estimate->post_dominators);
    pgo_loops_deinit(&estimate->loops);
    pgo_cfg_deinit(&estimate->exits);
    g_free(estimate->block_levels);
    g_free(estimate->loop_levels);
    g_free(estimate->known_successors);
    g_free(estimate->known_exits);
    PGO_FREE(estimate->pending_blocks);
    PGO_FREE(estimate->pending_loops);
}

uint32_t *pgo_estimate_probabilities(const struct pgo_cfg *cfg, const struct pgo_ir_hints *hints) {
    PGO_GUARD(estimate_deinit)
    struct estimate estimate = {.cfg = cfg,
                                .hints = hints,
                                .dominators = pgo_cfg_dominators(cfg),
                                .block_levels = pgo_no_indices(cfg->block_count),
                                .loop_levels = pgo_no_indices(cfg->block_count)};
    pgo_loops_init(&estimate.loops, cfg, estimate.dominators);
    find_levels(&estimate);
    uint32_t *probabilities = g_new(uint32_t, cfg->successors.firsts[cfg->block_count] + 1);
    for (uint32_t block = 0; block < cfg->block_count; block++) {
        uint32_t *weights = probabilities + cfg->successors.firsts[block];
        uint32_t ways = pgo_neighbours(cfg->successors, block).len;
        if (block != 0 && estimate.dominators[block] == PGO_NO_BLOCK)
            weigh_by_test(&(struct pgo_ir_hints){0}, ways, weights);
        else if (!weigh_by_levels(&estimate, block, weights))
            weigh_by_test(&hints[block], ways, weights);
        normalize(weights, ways);
    }
    return probabilities;
}

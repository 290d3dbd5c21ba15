#include "cfg/spread.h"

/* Regions overlap, so a bound on their size keeps the time linear. */
enum { MAX_REGION_SIZE = 1000 };

struct region {
    const struct pgo_cfg *cfg;
    struct pgo_weight *blocks, *edges;
    uint32_t source, sink;        /* the known blocks; `sink` is PGO_NO_BLOCK for the exits */
    PGO_VECTOR(uint32_t) members; /* the source first */
    PGO_VECTOR(uint32_t) order;
    uint32_t *waits; /* by block: for how many edges from members */
};

#define FOREACH_EDGE(edge, region, block)                                                                  \
    for (uint32_t edge = (region)->cfg->successors.firsts[block]; /* NOLINT(bugprone-macro-parentheses) */ \
         (edge) < (region)->cfg->successors.firsts[(block) + 1]; (edge)++)

static uint32_t target_of(const struct region *region, uint32_t edge) {
    return region->cfg->successors.neighbours[edge];
}

/* Whether the edge, which leaves the member `from`, takes a share. */
static bool takes_share(const struct region *region, uint32_t from, uint32_t edge) {
    struct pgo_weight weight = region->edges[edge], target = region->blocks[target_of(region, edge)];
    if (weight.is_known || (weight.is_unlikely && !weight.count))
        return false;
    return !target.is_known || target_of(region, edge) == region->sink ||
           (from != region->source && target.count);
}

/* Returns false unless the unknown blocks after the source have just one way on. */
static bool gather(struct region *region) {
    bool has_exit = false;
    for (uint32_t done = 0; done < region->members.len; done++) {
        uint32_t block = region->members.at[done], shares = 0;
        uint64_t staying =
            region->blocks[block].count; /* a run into an endless loop ends in any block of it */
        FOREACH_EDGE (edge, region, block) {
            staying -= region->edges[edge].count;
            if (!takes_share(region, block, edge)) {
                if (block != region->source && region->edges[edge].count)
                    return false;
                continue;
            }
            shares++;
            uint32_t next = target_of(region, edge);
            if (!region->blocks[next].is_known) {
                if (region->waits[next]++ == 0)
                    PGO_PUSH(region->members, next);
            } else if (region->sink == PGO_NO_BLOCK) {
                region->sink = next;
            } else if (region->sink != next) {
                return false;
            }
        }
        bool is_exit = !pgo_neighbours(region->cfg->successors, block).len;
        has_exit |= is_exit;
        if (((!shares || staying) && !is_exit) || region->members.len > MAX_REGION_SIZE)
            return false;
    }
    return region->sink == PGO_NO_BLOCK || (!has_exit && region->sink != region->source);
}

/* Returns false if the region has a loop. */
static bool sort_topologically(struct region *region) {
    region->order.len = 0;
    PGO_PUSH(region->order, region->source);
    for (uint32_t done = 0; done < region->order.len; done++) {
        uint32_t block = region->order.at[done];
        FOREACH_EDGE (edge, region, block) {
            uint32_t next = target_of(region, edge);
            if (takes_share(region, block, edge) && !region->blocks[next].is_known && !--region->waits[next])
                PGO_PUSH(region->order, next);
        }
    }
    return region->order.len == region->members.len;
}

static void split(const struct region *region, uint32_t block) {
    uint64_t left = region->blocks[block].count, shares = 0;
    FOREACH_EDGE (edge, region, block) {
        if (takes_share(region, block, edge))
            shares++;
        else
            left -= MIN(left, region->edges[edge].count);
    }
    uint64_t share = shares ? (left + shares - 1) / shares : 0;
    FOREACH_EDGE (edge, region, block) {
        if (!takes_share(region, block, edge))
            continue;
        uint64_t taken = MIN(share, left);
        left -= taken;
        struct pgo_weight *target = &region->blocks[target_of(region, edge)];
        if (!target->is_known)
            target->count += taken - region->edges[edge].count;
        region->edges[edge].count = taken;
    }
}

void pgo_cfg_spread_flow(const struct pgo_cfg *cfg, struct pgo_weight *blocks, struct pgo_weight *edges) {
    g_autofree uint32_t *waits = g_new0(uint32_t, cfg->block_count);
    struct region region = {.cfg = cfg, .blocks = blocks, .edges = edges, .waits = waits};
    for (region.source = 0; region.source < cfg->block_count; region.source++) {
        if (!blocks[region.source].is_known || !blocks[region.source].count)
            continue;
        region.sink = PGO_NO_BLOCK;
        region.members.len = 0;
        PGO_PUSH(region.members, region.source);
        if (gather(&region) && sort_topologically(&region))
            PGO_FOREACH (member, region.order)
                split(&region, *member);
        PGO_FOREACH (member, region.members)
            waits[*member] = 0;
    }
    PGO_FREE(region.members);
    PGO_FREE(region.order);
}

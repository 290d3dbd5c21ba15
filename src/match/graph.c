#include "match/graph.h"

#include "base/sort.h"

#include <math.h>

enum side { OLD, NEW, SIDES };

enum {
    MAX_PAIRS_PER_TRAIT = 16, /* a commoner trait proposes none */
    MAX_DEGREE = 12,          /* the edges of a block with more, such as a switch, say little */
    RANKS = 64,
};

/* A score is the likeness of the contents, up to 1, and these. */
static const float ALIGNED = 0.15F, PER_SIDE_OF_EDGES = 0.35F, ENOUGH = 0.45F, BEST = 1.85F;
/* Added to the weight of the contents, so that small blocks are never sure by themselves. */
static const float CHANCE = 1;

struct pair {
    uint32_t block[SIDES];
};

struct weighted {
    uint32_t hash;
    float weight;
};

struct matcher {
    const struct pgo_cfg *cfgs[SIDES];
    const uint32_t *aligned;
    struct contents {
        PGO_VECTOR(struct weighted) shared; /* the traits that the other side has too, by hash */
        float weight;                       /* of all */
    } *contents[SIDES];
    uint32_t *partners[SIDES];
    PGO_VECTOR(struct pair) proposals;
    PGO_VECTOR(struct pair) queues[RANKS];
    int top; /* no higher queue holds a pair */
    struct pgo_arena arena;
};

void pgo_graph_deinit(struct pgo_graph *graph) {
    pgo_cfg_deinit(&graph->cfg);
    PGO_FREE(graph->traits);
}

/* Contents */

void pgo_graph_settle(struct pgo_graph *graph) {
    PGO_SORT_BY_KEY(trait, graph->traits, trait->hash);
    PGO_FILTER(trait, graph->traits,
               trait == graph->traits.at || trait[-1].hash != trait->hash || trait[-1].block != trait->block);
}

/* `holders` are those of one trait. The rarer it is, the more it weighs. */
static void add_trait(struct matcher *matcher, const pgo_traits holders[SIDES]) {
    uint64_t pairs = (uint64_t)holders[OLD].len * holders[NEW].len;
    float weight = holders[holders[OLD].len ? OLD : NEW].at->weight /
                   log2f(1 + (float)MAX(holders[OLD].len, holders[NEW].len));
    for (enum side side = OLD; side < SIDES; side++) {
        PGO_FOREACH (trait, holders[side]) {
            struct contents *contents = &matcher->contents[side][trait->block];
            contents->weight += pairs ? weight : weight / 2;
            if (pairs)
                PGO_PUSH_IN(&matcher->arena, contents->shared, (struct weighted){trait->hash, weight});
        }
    }
    if (pairs <= MAX_PAIRS_PER_TRAIT)
        PGO_FOREACH (old, holders[OLD])
            PGO_FOREACH (new, holders[NEW])
                PGO_PUSH(matcher->proposals, (struct pair){{old->block, new->block}});
}

static void add_traits(struct matcher *matcher, pgo_traits rest[SIDES]) {
    while (rest[OLD].len || rest[NEW].len) {
        uint32_t hash = MIN(rest[OLD].len ? rest[OLD].at->hash : UINT32_MAX,
                            rest[NEW].len ? rest[NEW].at->hash : UINT32_MAX);
        pgo_traits holders[SIDES];
        for (enum side side = OLD; side < SIDES; side++)
            for (holders[side] = (pgo_traits){.at = rest[side].at};
                 rest[side].len && rest[side].at->hash == hash; rest[side].at++, rest[side].len--)
                holders[side].len++;
        add_trait(matcher, holders);
    }
}

static float likeness(const struct matcher *matcher, struct pair pair) {
    const struct contents *a = &matcher->contents[OLD][pair.block[OLD]],
                          *b = &matcher->contents[NEW][pair.block[NEW]];
    float shared = 0;
    for (uint32_t i = 0, j = 0; i < a->shared.len && j < b->shared.len;) {
        int order = PGO_COMPARE(a->shared.at[i].hash, b->shared.at[j].hash);
        shared += order == 0 ? a->shared.at[i].weight : 0;
        i += order <= 0;
        j += order >= 0;
    }
    return shared / ((a->weight + b->weight) / 2 + CHANCE);
}

/* Edges */

static struct pgo_blocks neighbours(const struct matcher *matcher, enum side side, uint32_t block,
                                    bool forward) {
    struct pgo_blocks all =
        pgo_neighbours(forward ? matcher->cfgs[side]->successors : matcher->cfgs[side]->predecessors, block);
    return all.len <= MAX_DEGREE ? all : (struct pgo_blocks){0};
}

/* From -1 to 1: how far the neighbours on one side that have partners are each other's. */
static float agreement(const struct matcher *matcher, struct pair pair, bool forward) {
    struct pgo_blocks olds = neighbours(matcher, OLD, pair.block[OLD], forward),
                      news = neighbours(matcher, NEW, pair.block[NEW], forward);
    if (olds.len == 0 || news.len == 0)
        return 0;
    int shared = 0, paired = 0;
    PGO_FOREACH (old, olds)
        paired += matcher->partners[OLD][*old] != PGO_NO_BLOCK;
    PGO_FOREACH (new, news) {
        paired += matcher->partners[NEW][*new] != PGO_NO_BLOCK;
        PGO_FOREACH (old, olds)
            shared += matcher->partners[NEW][*new] == *old;
    }
    float sides = (float)(olds.len + news.len);
    return shared ? MIN(1, 0.5F + (float)shared / sides) : -0.5F * (float)paired / sides;
}

/* The best pairs first */

/* Negative if the pair is not to be taken. */
static int rank(const struct matcher *matcher, struct pair pair) {
    if (matcher->partners[OLD][pair.block[OLD]] != PGO_NO_BLOCK ||
        matcher->partners[NEW][pair.block[NEW]] != PGO_NO_BLOCK)
        return -1;
    float score = likeness(matcher, pair) +
                  (matcher->aligned && matcher->aligned[pair.block[OLD]] == pair.block[NEW] ? ALIGNED : 0) +
                  PER_SIDE_OF_EDGES * (agreement(matcher, pair, true) + agreement(matcher, pair, false));
    return score < ENOUGH ? -1 : (int)((RANKS - 1) * (score - ENOUGH) / (BEST - ENOUGH));
}

static void propose(struct matcher *matcher, struct pair pair) {
    int queue = rank(matcher, pair);
    if (queue >= 0)
        PGO_PUSH_IN(&matcher->arena, matcher->queues[queue], pair);
    matcher->top = MAX(matcher->top, queue);
}

static void take(struct matcher *matcher, struct pair pair) {
    matcher->partners[OLD][pair.block[OLD]] = pair.block[NEW];
    matcher->partners[NEW][pair.block[NEW]] = pair.block[OLD];
    for (int forward = 0; forward < 2; forward++) {
        struct pgo_blocks olds = neighbours(matcher, OLD, pair.block[OLD], forward),
                          news = neighbours(matcher, NEW, pair.block[NEW], forward);
        PGO_FOREACH (old, olds)
            PGO_FOREACH (new, news)
                propose(matcher, (struct pair){{*old, *new}});
    }
}

static void take_best_first(struct matcher *matcher) {
    while (matcher->top >= 0) {
        if (matcher->queues[matcher->top].len == 0) {
            matcher->top--;
            continue;
        }
        struct pair pair = matcher->queues[matcher->top].at[--matcher->queues[matcher->top].len];
        if (rank(matcher, pair) >= matcher->top)
            take(matcher, pair);
        else
            propose(matcher, pair);
    }
}

/* The queues are stacks, so of equal pairs the first is taken first. */
static uint64_t last_first(const struct pair *pair) {
    return ~((uint64_t)pair->block[OLD] << 32 | pair->block[NEW]);
}

uint32_t *pgo_graph_origins(const struct pgo_graph *old, const struct pgo_graph *new,
                            const uint32_t *aligned) {
    struct matcher matcher = {.cfgs = {&old->cfg, &new->cfg}, .aligned = aligned};
    for (enum side side = OLD; side < SIDES; side++) {
        uint32_t count = matcher.cfgs[side]->block_count;
        matcher.contents[side] = g_new0(struct contents, count);
        matcher.partners[side] = pgo_no_indices(count);
    }
    add_traits(&matcher, (pgo_traits[]){old->traits, new->traits});
    for (uint32_t block = 0; aligned && block < old->cfg.block_count; block++)
        if (aligned[block] != PGO_NO_BLOCK)
            PGO_PUSH(matcher.proposals, (struct pair){{block, aligned[block]}});
    PGO_SORT_BY_KEY(pair, matcher.proposals, last_first(pair));
    PGO_FOREACH (pair, matcher.proposals)
        if (pair == matcher.proposals.at || last_first(pair - 1) != last_first(pair))
            propose(&matcher, *pair);
    take_best_first(&matcher);

    g_free(matcher.contents[OLD]);
    g_free(matcher.contents[NEW]);
    g_free(matcher.partners[OLD]);
    PGO_FREE(matcher.proposals);
    pgo_arena_deinit(&matcher.arena);
    return matcher.partners[NEW];
}

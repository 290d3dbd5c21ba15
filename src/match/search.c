#include "match/search.h"

#include <math.h>

enum {
    BEAM = 16,
    LEADERS = 3,      /* the paths that may change their shift */
    REACH_AHEAD = 32, /* how far they look without a callee or a spot to guide them */
    REACH_BEHIND = 8,
    ANCHORS_AHEAD = 2, /* the coming calls whose shifts are tried early */
    NEAREST_CALLS = 3, /* of the new calls to one callee, those tried on each side of the leader */
    SITES_PER_SPOT = 8,
    SPOTS_TRIED = 3,
    REMEMBERED_RUNS = 6,
};

static const float SHIFT = 3.2F, SHIFT_PER_DOUBLING = 0.55F, SHIFT_AFTER_SKIP = 2, SHIFT_IN_BLOCK = 0.7F,
                   SHIFT_PAST_CONDITION = 1, SHIFT_BACK = 1.5F, SHIFT_DISCRIMINATOR = 2,
                   SHIFT_ON_TRAIL = 1.2F;
/* How far behind the best a path may fall. */
static const float HOPELESS = 12;
/* The evidence ahead of the leader that makes a search for other shifts needless. */
static const float CRUISE = 8;
static const float FIRST_SKIP = 1.8F, NEXT_SKIP = 0.5F;
/* Keeps a path in the beam until it reaches the call that it was started for. */
static const float PROMISE = 4, PHRASE_PROMISE = 16;

struct pair {
    uint32_t old, new;
};

/* New sites that a path has passed through. */
struct run {
    uint32_t first, last;
};

struct path {
    float score;
    struct pair last;           /* PGO_NO_SITE before the first */
    int64_t shift;              /* of that pair */
    struct pgo_location onward; /* where the current old site lies at that shift */
    bool is_skipping;
    uint32_t step; /* its end in the trail */
    uint32_t run_count;
    struct run runs[REMEMBERED_RUNS]; /* a ring */
};

/* A way to extend a path by the current old site. */
struct move {
    float score, rank;
    uint32_t path;
    uint32_t new; /* PGO_NO_SITE to skip */
    bool shifts;
};

struct step {
    uint32_t previous, partner;
};

struct search {
    const struct pgo_couple *couple;
    const struct pgo_site *old, *new;
    const struct pgo_anchors *anchors;
    uint32_t *move_to; /* for each new site: an index into `moves`, which may be out of date */
    PGO_VECTOR(struct move) moves;
    PGO_VECTOR(struct step) trail;
    PGO_VECTOR(int64_t) promised; /* shifts that coming calls ask for */
    int64_t quoted;               /* the shift at which the coming calls recur word for word */
    struct path beam[BEAM];       /* the best first */
    uint32_t beam_len;
};

/* Moves */

static int64_t shift_of(const struct search *search, struct pair pair) {
    if (pair.old == PGO_NO_SITE)
        return 0;
    return (int64_t)search->new[pair.new].location.line_offset - search->old[pair.old].location.line_offset;
}

/* Where `old` lies if it has moved like `pair`. A shift of discriminators ends with its line. */
static struct pgo_location project(const struct search *search, struct pair pair, uint32_t old) {
    struct pgo_location location = search->old[old].location;
    if (pair.old != PGO_NO_SITE && search->old[pair.old].location.line_offset == location.line_offset)
        location.discriminator +=
            search->new[pair.new].location.discriminator - search->old[pair.old].location.discriminator;
    location.line_offset += shift_of(search, pair);
    return location;
}

static bool has_passed(const struct path *path, uint32_t new) {
    for (uint32_t i = 0; i < MIN(path->run_count, (uint32_t)REMEMBERED_RUNS); i++)
        if (path->runs[i].first <= new && new <= path->runs[i].last)
            return true;
    return false;
}

/* Negative if the path cannot go there. */
static float price_of_shift(const struct search *search, const struct path *path, struct pair to) {
    const struct pgo_site *old = &search->old[to.old], *new = &search->new[to.new];
    bool on_trail = old->trail == PGO_TRAIL_FOLLOWED && pgo_overlap_spots(old, new) != PGO_SPOTS_APART;
    if (has_passed(path, to.new))
        return on_trail ? SHIFT_ON_TRAIL + SHIFT_BACK : -1;
    if (pgo_location_compare(path->onward, new->location) == 0)
        return 0;
    if (on_trail)
        return SHIFT_ON_TRAIL;
    int64_t distance = llabs(shift_of(search, to) - path->shift);
    if (distance == 0)
        return SHIFT_DISCRIMINATOR;
    /* Code mostly keeps its `if`, so of two such lines the nearer one is the old one. */
    bool skips_condition =
        new->starts_block && !new->equals_bound && new->bound < to.new && !has_passed(path, new->bound);
    return (path->is_skipping ? SHIFT_AFTER_SKIP : SHIFT) +
           SHIFT_PER_DOUBLING * (float)(g_bit_storage(distance) - 1) +
           (new->starts_block ? 0 : SHIFT_IN_BLOCK) + (skips_condition ? SHIFT_PAST_CONDITION : 0) +
           (old->location.discriminator == new->location.discriminator ? 0 : SHIFT_DISCRIMINATOR) +
           (path->last.new != PGO_NO_SITE && to.new < path->last.new ? SHIFT_BACK : 0);
}

/* Of the paths that could take one new site, only the best goes on. */
static void offer(struct search *search, uint32_t path, struct pair to) {
    if (to.new >= search->couple->new->sites.len)
        return;
    float price = price_of_shift(search, &search->beam[path], to);
    if (price < 0)
        return;
    struct move move = {
        .score = search->beam[path].score - price, .path = path, .new = to.new, .shifts = price > 0};
    uint32_t *known = &search->move_to[to.new];
    if (*known >= search->moves.len || search->moves.at[*known].new != to.new) {
        *known = search->moves.len;
        PGO_PUSH(search->moves, move);
    } else if (move.score > search->moves.at[*known].score) {
        search->moves.at[*known] = move;
    }
}

static void offer_to_leaders(struct search *search, struct pair to) {
    for (uint32_t path = 0; path < MIN(search->beam_len, (uint32_t)LEADERS); path++)
        offer(search, path, to);
}

static void offer_near(struct search *search, uint32_t path, uint32_t old) {
    uint32_t next = search->beam[path].last.new + 1; /* 0 before the first pair */
    uint32_t end = MIN(next + (REACH_AHEAD >> path), search->couple->new->sites.len);
    for (uint32_t new = next - MIN(next, (uint32_t)REACH_BEHIND >> path); new < end; new++)
        offer(search, path, (struct pair){old, new});
}

/* Tries the shifts at which this site, or a coming one, would meet a call to its callee. */
static void offer_by_calls(struct search *search, uint32_t old) {
    uint32_t old_count = search->couple->old->sites.len, anchor = search->anchors->next[old];
    for (int ahead = 0; ahead < ANCHORS_AHEAD && anchor < old_count;
         ahead++, anchor = search->anchors->next[anchor + 1]) {
        struct pgo_postings calls = pgo_anchors_calls_like(search->anchors, anchor);
        uint32_t expected = search->beam[0].last.new + 1 + (anchor - old);
        uint32_t middle = PGO_PARTITION_POINT(call, calls, call->site < expected);
        for (uint32_t i = middle - MIN(middle, (uint32_t)NEAREST_CALLS);
             i < MIN(middle + NEAREST_CALLS, calls.len); i++) {
            struct pair pair = {anchor, calls.at[i].site};
            uint32_t new = anchor == old
                               ? pair.new
                               : pgo_outline_site_near(search->couple->new, project(search, pair, old),
                                                       pair.new - (anchor - old));
            offer_to_leaders(search, (struct pair){old, new});
            if (anchor != old)
                PGO_PUSH(search->promised, shift_of(search, pair));
        }
    }
}

/* A long phrase is worth a long jump, so its path is sure of a place in the beam. */
static void offer_by_phrase(struct search *search, uint32_t old) {
    uint32_t anchor = search->anchors->next[old];
    if (anchor == search->couple->old->sites.len)
        return;
    struct pgo_postings starts =
        pgo_sites_starting_phrase(&search->anchors->index, search->anchors->phrases[anchor]);
    if (starts.len != 1)
        return;
    struct pair pair = {anchor, starts.at[0].site};
    search->quoted = shift_of(search, pair);
    if (anchor == old)
        offer_to_leaders(search, pair);
}

static void offer_by_spots(struct search *search, uint32_t old) {
    const struct pgo_site *site = &search->old[old];
    for (uint32_t i = 0; site->trail == PGO_TRAIL_FOLLOWED && i < MIN(site->spots.len, (uint32_t)SPOTS_TRIED);
         i++) {
        struct pgo_postings near = pgo_sites_near_spot(&search->anchors->index, site->spots.at[i]);
        for (uint32_t k = 0; k < MIN(near.len, (uint32_t)SITES_PER_SPOT); k++)
            offer_to_leaders(search, (struct pair){old, near.at[k].site});
    }
}

/* Whether the leader's shift goes on to gather so much evidence that no other is worth trying yet. */
static bool is_cruising(const struct search *search, uint32_t old) {
    const struct path *leader = &search->beam[0];
    float evidence = 0;
    for (struct pair pair = leader->last;
         !leader->is_skipping && evidence < CRUISE && old < search->couple->old->sites.len; old++) {
        pair = (struct pair){
            old, pgo_outline_site_near(search->couple->new, project(search, pair, old), pair.new + 1)};
        float affinity = pair.new == PGO_NO_SITE ? 0 : pgo_anchors_affinity(search->anchors, old, pair.new);
        if (affinity <= 0)
            break;
        evidence += affinity;
    }
    return evidence >= CRUISE;
}

static void offer_shifts(struct search *search, uint32_t old) {
    for (uint32_t path = 0; path < MIN(search->beam_len, (uint32_t)LEADERS); path++)
        offer_near(search, path, old);
    offer_by_calls(search, old);
    offer_by_phrase(search, old);
    offer_by_spots(search, old);
}

static void list_moves(struct search *search, uint32_t old) {
    search->moves.len = search->promised.len = 0;
    search->quoted = INT64_MAX;
    for (uint32_t i = 0; i < search->beam_len; i++) {
        struct path *path = &search->beam[i];
        path->onward = project(search, path->last, old);
        offer(
            search, i,
            (struct pair){old, pgo_outline_site_near(search->couple->new, path->onward, path->last.new + 1)});
    }
    if (!is_cruising(search, old))
        offer_shifts(search, old);
    PGO_FOREACH (move, search->moves)
        move->score += pgo_anchors_affinity(search->anchors, old, move->new);

    bool is_expected =
        search->old[old].trail == PGO_TRAIL_GONE || search->old[old].trail == PGO_TRAIL_STRAYED;
    for (uint32_t path = 0; path < search->beam_len; path++) {
        float price = search->beam[path].is_skipping ? NEXT_SKIP : FIRST_SKIP;
        PGO_PUSH(search->moves, (struct move){.score = search->beam[path].score - (is_expected ? 0 : price),
                                              .path = path,
                                              .new = PGO_NO_SITE});
    }
}

/* The beam */

static void rank_moves(struct search *search, uint32_t old) {
    PGO_FOREACH (move, search->moves) {
        int64_t shift = shift_of(search, move->new == PGO_NO_SITE ? search->beam[move->path].last
                                                                  : (struct pair){old, move->new});
        move->rank = move->score;
        PGO_FOREACH (promised, search->promised)
            if (*promised == shift)
                move->rank = move->score + PROMISE;
        if (shift == search->quoted)
            move->rank = move->score + PHRASE_PROMISE;
    }
}

/* Inserts a move into a list of falling rank or score, and drops the last if the list is full. */
static uint32_t insert_move(const struct move **list, uint32_t count, const struct move *move, bool by_rank) {
    uint32_t i = count < BEAM ? count++ : BEAM - 1;
    for (; i > 0 && (by_rank ? list[i - 1]->rank < move->rank : list[i - 1]->score < move->score); i--)
        list[i] = list[i - 1];
    list[i] = move;
    return count;
}

/* Picks by rank, and orders by score. Of equals, the earlier move wins. */
static uint32_t pick_moves(const struct search *search, const struct move **best) {
    float top = -INFINITY;
    PGO_FOREACH (move, search->moves)
        top = MAX(top, move->score);
    const struct move *picked[BEAM];
    uint32_t count = 0;
    PGO_FOREACH (move, search->moves)
        if (move->rank >= top - HOPELESS && (count < BEAM || move->rank > picked[BEAM - 1]->rank))
            count = insert_move(picked, count, move, true);
    for (uint32_t i = 0; i < count; i++)
        insert_move(best, i, picked[i], false);
    return count;
}

static struct path extend(struct search *search, const struct move *move, uint32_t old) {
    struct path path = search->beam[move->path];
    PGO_PUSH(search->trail, (struct step){path.step, move->new});
    path.step = search->trail.len - 1;
    path.score = move->score;
    path.is_skipping = move->new == PGO_NO_SITE;
    if (path.is_skipping)
        return path;
    bool leaves_gap = path.run_count == 0 || (move->shifts && move->new != path.last.new + 1);
    if (leaves_gap)
        path.runs[path.run_count++ % REMEMBERED_RUNS].first = move->new;
    path.runs[(path.run_count - 1) % REMEMBERED_RUNS].last = move->new;
    path.last = (struct pair){old, move->new};
    path.shift = shift_of(search, path.last);
    return path;
}

static void advance(struct search *search, uint32_t old) {
    list_moves(search, old);
    rank_moves(search, old);
    const struct move *best[BEAM];
    struct path next[BEAM];
    uint32_t count = pick_moves(search, best);
    for (uint32_t i = 0; i < count; i++)
        next[i] = extend(search, best[i], old);
    memcpy(search->beam, next, count * sizeof *next);
    search->beam_len = count;
}

uint32_t *pgo_search_partners(const struct pgo_anchors *anchors) {
    const struct pgo_couple *couple = anchors->couple;
    uint32_t count = couple->old->sites.len;
    g_autofree uint32_t *move_to = g_new0(uint32_t, couple->new->sites.len);
    struct search search = {.couple = couple,
                            .old = couple->old->sites.at,
                            .new = couple->new->sites.at,
                            .anchors = anchors,
                            .move_to = move_to,
                            .beam = {{.last = {PGO_NO_SITE, PGO_NO_SITE}}},
                            .beam_len = 1};
    for (uint32_t old = 0; old < count; old++)
        advance(&search, old);

    uint32_t *partners = g_new(uint32_t, count);
    for (uint32_t old = count, step = search.beam[0].step; old-- > 0; step = search.trail.at[step].previous)
        partners[old] = search.trail.at[step].partner;
    PGO_FREE(search.moves);
    PGO_FREE(search.trail);
    PGO_FREE(search.promised);
    return partners;
}

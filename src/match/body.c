/* Turns the marks of a compiled function into notes, with what its CFG says about their counts. */
#include "base/hash.h"
#include "cfg/structure.h"
#include "match/note.h"

/* How far to look for a site that bounds another: beyond this, the bound says little. */
enum { MAX_DOMINATORS = 8, MAX_MARKS = 16 };

#define NO_MARK UINT32_MAX

struct body {
    pgo_marks marks;
    uint32_t *dominators, *post_dominators, *loops;
    /* Only a site that lies in a single block has that block's count. Their first marks are chained. */
    uint32_t *last_in_block, *previous;
};

static bool is_same_site(const struct pgo_mark *a, const struct pgo_mark *b) {
    return a->copy == b->copy && pgo_location_key(a->location) == pgo_location_key(b->location);
}

/* Flags the first mark of each site that has all its marks in one block. */
static bool *find_confined(pgo_marks marks) {
    const unsigned bits = g_bit_storage(marks.len) + 1;
    g_autofree uint32_t *firsts = pgo_no_indices((size_t)1 << bits); /* a hash table of the sites */
    bool *is_confined = g_new0(bool, marks.len);
    for (uint32_t i = 0; i < marks.len; i++) {
        const struct pgo_mark *mark = &marks.at[i];
        const uint64_t key = pgo_location_key(mark->location) + ((uint64_t)mark->copy << 12);
        size_t slot = pgo_slot_for(key, bits);
        while (firsts[slot] != NO_MARK && !is_same_site(&marks.at[firsts[slot]], mark))
            slot = (slot + 1) & (((size_t)1 << bits) - 1);
        firsts[slot] = MIN(firsts[slot], i);
        is_confined[firsts[slot]] = marks.at[firsts[slot]].block == mark->block;
    }
    return is_confined;
}

static const struct pgo_mark *find_in_chain(const struct body *body, uint32_t mark, uint32_t copy) {
    for (int steps = 0; mark != NO_MARK && steps < MAX_MARKS; mark = body->previous[mark], steps++)
        if (body->marks.at[mark].copy == copy)
            return &body->marks.at[mark];
    return NULL;
}

/* A block runs no more often than a dominator in the same loop, and as often if it always follows that. */
static void find_bound(const struct body *body, uint32_t index, struct pgo_note *note) {
    const struct pgo_mark *mark = &body->marks.at[index];
    const struct pgo_mark *bound = find_in_chain(body, body->previous[index], mark->copy);
    note->starts_block = !bound;
    note->equals_bound = true;
    for (uint32_t block = mark->block, steps = 0; !bound && steps < MAX_DOMINATORS; steps++) {
        uint32_t dominator = body->dominators[block];
        if (dominator == PGO_NO_BLOCK)
            break;
        note->equals_bound &= body->post_dominators[dominator] == block;
        if (body->loops[dominator] == body->loops[mark->block])
            bound = find_in_chain(body, body->last_in_block[dominator], mark->copy);
        block = dominator;
    }
    note->has_bound = bound;
    if (bound)
        note->bound = bound->location;
}

void pgo_outlines_add_body(struct pgo_outlines *outlines, const struct pgo_cfg *cfg, pgo_marks marks) {
    g_autofree bool *is_confined = find_confined(marks);
    g_autofree uint32_t *dominators = pgo_cfg_dominators(cfg),
                        *post_dominators = pgo_cfg_post_dominators(cfg);
    g_autofree uint32_t *loops = pgo_cfg_loop_headers(cfg, dominators);
    g_autofree uint32_t *last_in_block = pgo_no_indices(cfg->block_count),
                        *previous = g_new(uint32_t, marks.len);
    const struct body body = {marks, dominators, post_dominators, loops, last_in_block, previous};
    for (uint32_t i = 0; i < marks.len; i++) {
        if (is_confined[i]) {
            previous[i] = last_in_block[marks.at[i].block];
            last_in_block[marks.at[i].block] = i;
        }
    }

    for (uint32_t i = 0; i < marks.len; i++) {
        const struct pgo_mark *mark = &marks.at[i];
        struct pgo_note note = {.function = mark->function,
                                .location = mark->location,
                                .spot = mark->spot,
                                .callee = mark->callee,
                                .kind = mark->kind,
                                .is_compiled = true};
        if (is_confined[i])
            find_bound(&body, i, &note);
        mark->function->is_compiled = true;
        /* What lands on line 0 differs from build to build. */
        if (outlines->probes || mark->location.line_offset != pgo_line_zero(mark->function) ||
            mark->spot.line)
            pgo_note_add(outlines, &note);
        else if (mark->callee)
            pgo_outlines_refer(outlines, mark->callee);
    }
}

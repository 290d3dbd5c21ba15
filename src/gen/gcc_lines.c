/* The hottest instruction of a line says too much when it was hoisted or made unconditional, and too little
 * when the line was duplicated. A statement's mark suffers from neither: it stays where the statement was,
 * and is copied with its block. So marks count where there are any, and their copies add up. */
#include "gen/gcc_lines.h"

#include "base/saturate.h"
#include "base/sort.h"

/* How many instructions and marks a search for context may look at. */
enum { HORIZON = 256 };

/* An instruction or a mark. Marks come just before their instruction. */
struct step {
    const struct pgo_scope *scope; /* NULL if not known */
    uint32_t line, column, discriminator;
    uint8_t flow;
    bool is_mark;
    uint64_t count;
    const struct step *predecessor; /* the hottest, or NULL */
    const struct step *last_mark;   /* of its own scope, on the way to it; or NULL */
    const struct step *same_pass;   /* an earlier mark of the same pass through its statement, or NULL */
    /* Of a mark that starts a pass through its statement: the count of the coldest code in that pass. */
    uint64_t least;
    bool is_shunned; /* it never ran, though the branch that leads to it often did */
};

typedef PGO_VECTOR(struct step) steps;

static bool is_straight(const struct step *step) {
    return step->flow == PGO_FLOW_NONE || step->flow == PGO_FLOW_CALL;
}

static bool starts_pass(const struct step *step) {
    return step->is_mark && !step->same_pass;
}

static bool same_scope(const struct pgo_scope *a, const struct pgo_scope *b) {
    return a && b && a->id == b->id;
}

static struct pgo_location location_of(const struct step *step, unsigned release) {
    return pgo_gcc_location(release, step->scope, step->line, step->discriminator);
}

/* Laying the code out */

/* `starts` gets the first step of each instruction, and the end. */
static void add_steps(steps *all, const struct pgo_gcc_piece *piece, uint32_t *starts) {
    const struct pgo_listing *listing = piece->listing;
    uint32_t next = 0;
    for (uint32_t i = 0; i < listing->instructions.len; i++) {
        starts[i] = all->len;
        for (; next < listing->statements.len && listing->statements.at[next].instruction == i; next++) {
            const struct pgo_statement *mark = &listing->statements.at[next];
            PGO_PUSH(*all, (struct step){mark->scope, mark->line, mark->column, mark->discriminator,
                                         PGO_FLOW_NONE, .is_mark = true, .count = piece->counts[i]});
        }
        const struct pgo_instruction *at = &listing->instructions.at[i];
        PGO_PUSH(*all, (struct step){at->scope, at->line, at->column, at->discriminator, at->flow,
                                     .count = piece->counts[i]});
    }
    starts[listing->instructions.len] = all->len;
}

static void offer_predecessor(const struct step *from, struct step *to) {
    if (!to->predecessor || from->count >= to->predecessor->count)
        to->predecessor = from;
}

static bool is_code_of(const struct step *code, const struct step *mark) {
    uint32_t line = code->line;
    for (const struct pgo_scope *scope = code->scope; scope; line = scope->call_line, scope = scope->caller)
        if (same_scope(scope, mark->scope))
            return line == mark->line || mark->line == scope->first_line;
    return false;
}

static bool has_code_ahead(const struct step *mark, const struct step *end) {
    for (const struct step *step = mark; step < end && step - mark < HORIZON; step++) {
        if (!step->is_mark && is_code_of(step, mark))
            return true;
        if (!is_straight(step))
            break;
    }
    return false;
}

/* The marks at the end of a block have the address of the next, where other paths may join. They are those
 * before the first whose code follows. */
static void recount_trailing_marks(steps all) {
    for (struct step *step = all.at + 1; step < all.at + all.len; step++)
        if (step->is_mark && is_straight(&step[-1]) && step[-1].count < step->count && step->predecessor &&
            !has_code_ahead(step, all.at + all.len))
            step->count = step[-1].count;
}

static void link_piece(steps all, pgo_gcc_pieces pieces, uint32_t *const *starts, uint32_t number) {
    const struct pgo_listing *listing = pieces.at[number].listing;
    for (uint32_t i = starts[number][0] + 1; i < starts[number][listing->instructions.len]; i++)
        if (is_straight(&all.at[i - 1]) || all.at[i - 1].flow == PGO_FLOW_CONDITIONAL)
            offer_predecessor(&all.at[i - 1], &all.at[i]);
    for (uint32_t i = 0; i < listing->instructions.len; i++) {
        uint64_t vaddr;
        uint32_t target;
        if (listing->instructions.at[i].flow == PGO_FLOW_CALL ||
            !pgo_instruction_target(listing, &listing->instructions.at[i], &vaddr))
            continue;
        uint32_t piece = PGO_PARTITION_POINT(other, pieces, other->listing->extent->end <= vaddr);
        if (piece < pieces.len && pgo_listing_find(pieces.at[piece].listing, vaddr, &target))
            offer_predecessor(&all.at[starts[number][i + 1] - 1], &all.at[starts[piece][target]]);
    }
}

/* Code that nothing is seen to lead to may be a case of a switch. */
static void find_shunned(struct step *first, const struct step *end) {
    enum { OFTEN = 32 };
    bool has_run = false, has_switch = false;
    for (const struct step *step = first; step < end; step++) {
        has_run |= step->count > 0;
        has_switch |= step->flow == PGO_FLOW_INDIRECT_JUMP && step->count >= OFTEN;
    }
    /* A piece that never ran is one that GCC already knows to be cold. */
    for (struct step *step = first; has_run && step < end; step++) {
        const struct step *before = step->predecessor;
        if (step->count == 0 && !before)
            step->is_shunned = has_switch;
        else if (step->count == 0)
            step->is_shunned = is_straight(before) ? before->is_shunned : before->count >= OFTEN;
    }
}

static steps lay_out(pgo_gcc_pieces pieces) {
    PGO_GUARD(pgo_arena_deinit) struct pgo_arena arena = {0};
    uint32_t **starts = pgo_arena_alloc(&arena, pieces.len * sizeof *starts);
    steps all = {0};
    for (uint32_t i = 0; i < pieces.len; i++) {
        starts[i] = pgo_arena_alloc(&arena, (pieces.at[i].listing->instructions.len + 1) * sizeof **starts);
        add_steps(&all, &pieces.at[i], starts[i]);
    }
    for (uint32_t i = 0; i < pieces.len; i++)
        link_piece(all, pieces, starts, i);
    for (uint32_t i = 0; i < pieces.len; i++)
        find_shunned(&all.at[starts[i][0]], &all.at[starts[i][pieces.at[i].listing->instructions.len]]);
    return all;
}

/* Passes */

static const struct step *mark_before(const struct step *step) {
    const struct step *before = step->predecessor;
    for (unsigned i = 0; before && i < HORIZON; i++, before = before->predecessor)
        if (before->is_mark && same_scope(before->scope, step->scope))
            return before;
    return NULL;
}

/* All statements of a macro have one line and column. Only the first with each discriminator starts a pass.
 * Returns an earlier mark of the same pass, or NULL. */
static const struct step *mark_of_same_pass(const struct step *step, unsigned release) {
    const struct step *mark = step->last_mark;
    for (unsigned i = 0; mark && mark->line == step->line && i < HORIZON; i++, mark = mark->last_mark) {
        if (step->is_mark && mark->column != step->column)
            break;
        if (!pgo_location_compare(location_of(mark, release), location_of(step, release)))
            return mark;
    }
    return NULL;
}

static void find_passes(steps all, unsigned release) {
    PGO_FOREACH (step, all)
        step->last_mark = mark_before(step);
    PGO_FOREACH (step, all) {
        step->same_pass = mark_of_same_pass(step, release);
        step->least = step->count;
    }
    PGO_FOREACH (step, all) {
        const struct step *first = step;
        for (unsigned i = 0; first->same_pass && i < HORIZON; i++)
            first = first->same_pass;
        /* A jump only joins blocks that were laid out apart. */
        if (starts_pass(first) && step->flow != PGO_FLOW_JUMP)
            all.at[first - all.at].least = MIN(first->least, step->count);
    }
}

static bool loops_within_line(const struct step *mark) {
    const struct step *earlier = mark->last_mark;
    for (unsigned i = 0; earlier && earlier != mark && earlier->line == mark->line && i < HORIZON; i++)
        earlier = earlier->last_mark;
    return earlier == mark;
}

/* Weighing */

struct witness {
    struct pgo_gcc_line line;
    const struct step *step;
};

typedef PGO_VECTOR(struct witness) witnesses;

static uint64_t place_of(const struct pgo_gcc_line *line) {
    return pgo_gcc_place(line->scope, line->location);
}

/* Within a place, the marks of each column stay together, and come before the instructions. */
static uint64_t statement_of(const struct witness *witness) {
    return witness->step->is_mark ? witness->step->column : 1ULL << 32;
}

static bool is_same_statement(const struct witness *a, const struct witness *b) {
    return place_of(&a->line) == place_of(&b->line) && statement_of(a) == statement_of(b);
}

static bool is_witness(const struct step *step) {
    /* Padding, and code that GCC made up, has the line of whatever came before it, even in another function.
     */
    return step->scope && step->line >= step->scope->first_line;
}

static witnesses list_witnesses(steps all, unsigned release) {
    witnesses heard = {0};
    PGO_RESERVE(heard, all.len);
    PGO_FOREACH (step, all)
        if (is_witness(step))
            PGO_PUSH(heard, (struct witness){{step->scope->id, location_of(step, release), 0}, step});
    PGO_SORT_BY_KEY(witness, heard, statement_of(witness));
    PGO_SORT_BY_KEY(witness, heard, place_of(&witness->line));
    return heard;
}

/* The counts of the hottest and the coldest code of a statement, or of a line. */
struct spread {
    uint64_t most, least;
    bool has_loop, is_shunned;
};

/* Takes the witnesses of one statement, or else all instructions of one place, off the front of `rest`. */
static struct spread weigh_statement(witnesses *rest, unsigned release) {
    const struct witness *first = rest->at;
    struct spread sum = {0};
    uint64_t hottest = 0;
    bool has_pass = false;
    for (; rest->len && is_same_statement(first, rest->at); rest->at++, rest->len--) {
        const struct step *step = rest->at->step;
        uint32_t multiplicity = pgo_gcc_multiplicity(release, step->discriminator);
        hottest = MAX(hottest, pgo_saturating_multiply(step->count, multiplicity));
        sum.is_shunned |= step->is_shunned;
        has_pass |= starts_pass(step);
        sum.has_loop |= step->is_mark && loops_within_line(step);
        if (starts_pass(step)) {
            pgo_accumulate(&sum.most, pgo_saturating_multiply(step->count, multiplicity));
            pgo_accumulate(&sum.least, step->least);
        }
    }
    return (struct spread){MAX(sum.most, hottest), has_pass ? sum.least : hottest, sum.has_loop,
                           sum.is_shunned};
}

static struct spread weigh_place(witnesses *rest, unsigned release) {
    const struct witness *first = rest->at;
    struct spread place = weigh_statement(rest, release);
    while (rest->len && place_of(&first->line) == place_of(&rest->at->line)) {
        bool is_marked = rest->at->step->is_mark;
        struct spread next = weigh_statement(rest, release);
        if (is_marked)
            place = (struct spread){MAX(place.most, next.most), MIN(place.least, next.least),
                                    place.has_loop || next.has_loop, place.is_shunned || next.is_shunned};
    }
    return place;
}

/* Blocks that no discriminator tells apart all get one count, which would make the error path of a checking
 * macro hot. From the count of the coldest block GCC works out the others, unless they are a loop. */
static uint64_t count_for_all_blocks(struct spread line) {
    enum { NOISE_DIVISOR = 4 };
    return line.has_loop || line.most - line.least <= line.most / NOISE_DIVISOR ? line.most : line.least;
}

pgo_gcc_lines pgo_gcc_count_lines(pgo_gcc_pieces pieces, unsigned release) {
    PGO_LOCAL(steps, all);
    all = lay_out(pieces);
    recount_trailing_marks(all);
    find_passes(all, release);
    PGO_LOCAL(witnesses, heard);
    heard = list_witnesses(all, release);

    pgo_gcc_lines lines = {0};
    PGO_LOCAL_VECTOR(uint64_t, hottest);
    bool has_counts = false;
    for (witnesses rest = heard; rest.len;) {
        struct pgo_gcc_line line = rest.at->line;
        struct spread spread = weigh_place(&rest, release);
        line.count = release < PGO_GCC_REWRITE ? count_for_all_blocks(spread) : spread.most;
        /* Since its rewrite, the pass takes 0 for unknown, and keeps its guess. */
        if (release >= PGO_GCC_REWRITE && spread.is_shunned)
            line.count = MAX(line.count, 1U);
        has_counts |= line.count > 0;
        PGO_PUSH(lines, line);
        PGO_PUSH(hottest, spread.most);
    }
    /* If each line has a block that never ran, GCC has nothing to work from, and takes all for cold. */
    for (uint32_t i = 0; i < hottest.len && !has_counts; i++)
        lines.at[i].count = hottest.at[i];
    return lines;
}

#include "match/align.h"

enum { SEEDS = 150, STATEMENTS = 120, CALLEES = 60, EDITS = 6 };

struct statement {
    int callee;   /* negative if it makes no call */
    int origin;   /* its index in the old function; negative if it is new */
    uint32_t gap; /* lines since the last statement */
};

typedef PGO_VECTOR(struct statement) statements;

static struct statement random_statement(GRand *random, int origin, int callees) {
    return (struct statement){g_rand_boolean(random) ? g_rand_int_range(random, 0, callees) : -1, origin,
                              g_rand_int_range(random, 1, 4)};
}

/* Inserts, deletes or moves a few statements, or adds a comment. */
static void edit(GRand *random, statements *body) {
    uint32_t len = g_rand_int_range(random, 4, 9), at = g_rand_int(random) % (body->len - len);
    struct statement taken[9];
    unsigned kind = g_rand_int(random) % 4;
    if (kind == 0) {
        body->at[at].gap += len;
        return;
    }
    for (uint32_t i = 0; i < len; i++)
        taken[i] = kind == 1 ? random_statement(random, -1, CALLEES) : body->at[at + i];
    if (kind > 1) {
        body->len -= len;
        memmove(&body->at[at], &body->at[at + len], (body->len - at) * sizeof *body->at);
    }
    at = g_rand_int(random) % body->len;
    for (uint32_t i = 0; kind < 3 && i < len; i++)
        PGO_INSERT_IN(NULL, *body, at + i, taken[i]);
}

static const struct pgo_outline *add_function(struct pgo_outlines *outlines, statements body) {
    struct pgo_outline *function = pgo_outlines_define(
        outlines, pgo_names_intern_string(outlines->names, "f"), (struct pgo_spot){.line = 1}, 0);
    PGO_LOCAL(pgo_marks, marks);
    uint32_t line = 0;
    PGO_FOREACH (statement, body) {
        line += statement->gap;
        g_autofree char *callee = g_strdup_printf("g%d", statement->callee);
        bool is_call = statement->callee >= 0;
        PGO_PUSH(marks, (struct pgo_mark){function,
                                          0,
                                          marks.len,
                                          {line, 0},
                                          is_call ? PGO_SITE_CALL : PGO_SITE_PLAIN,
                                          {.line = line + 1},
                                          is_call ? pgo_names_intern_string(outlines->names, callee) : NULL});
    }
    PGO_GUARD(pgo_cfg_deinit) struct pgo_cfg cfg;
    pgo_cfg_init(&cfg, body.len, (pgo_edges){0});
    pgo_outlines_add_body(outlines, &cfg, marks);
    pgo_outlines_finish(outlines, &(struct pgo_parallel){0});
    return function;
}

struct outcome {
    unsigned survivors, found, wrong;
};

static void align(statements old, statements new, struct outcome *outcome) {
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_OWNED(pgo_outlines) *old_program = pgo_outlines_create(names, false, false);
    PGO_OWNED(pgo_outlines) *new_program = pgo_outlines_create(names, false, false);
    struct pgo_couple couple = {.old = add_function(old_program, old), .new = add_function(new_program, new)};
    g_autofree const struct pgo_name **successors = g_new0(const struct pgo_name *, pgo_names_count(names));
    g_autofree const struct pgo_name **ancestors = g_new0(const struct pgo_name *, pgo_names_count(names));
    g_autofree bool *is_newcomer = g_new0(bool, pgo_names_count(names));
    PGO_FOREACH (outline, old_program->all)
        successors[(*outline)->name->id] = (*outline)->name;
    couple.glossary = &(struct pgo_glossary){new_program, successors, ancestors, is_newcomer};

    PGO_GUARD(pgo_alignment_deinit) struct pgo_alignment alignment;
    pgo_alignment_init(&alignment, &couple);
    g_autofree bool *is_taken = g_new0(bool, new.len);
    for (uint32_t i = 0; i < old.len; i++) {
        uint32_t partner = alignment.partners[i];
        if (partner == PGO_NO_SITE)
            continue;
        g_assert_false(is_taken[partner]);
        is_taken[partner] = true;
        *(new.at[partner].origin == (int)i ? &outcome->found : &outcome->wrong) += 1;
    }
    PGO_FOREACH (statement, new)
        outcome->survivors += statement->origin >= 0;
}

static struct outcome align_edited(unsigned seed, int length, int callees, int edits,
                                   struct outcome outcome) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    PGO_LOCAL(statements, old);
    PGO_LOCAL(statements, new);
    for (int i = 0; i < length; i++) {
        PGO_PUSH(old, random_statement(random, i, callees));
        PGO_PUSH(new, old.at[i]);
    }
    for (int i = 0; i < edits; i++)
        edit(random, &new);
    align(old, new, &outcome);
    return outcome;
}

static void test_no_edits(void) {
    for (unsigned seed = 0; seed < SEEDS; seed++)
        g_assert_cmpuint(align_edited(seed, STATEMENTS, 1 + (int)seed % 5, 0, (struct outcome){0}).found, ==,
                         STATEMENTS);
}

static void check_rates(struct outcome outcome) {
    g_test_message("%u of %u found, %u wrong", outcome.found, outcome.survivors, outcome.wrong);
    g_assert_cmpfloat(outcome.found, >, 0.93 * outcome.survivors);
    g_assert_cmpfloat(outcome.wrong, <, 0.05 * outcome.survivors);
}

static void test_random_edits(void) {
    struct outcome outcome = {0};
    for (unsigned seed = 0; seed < SEEDS; seed++)
        outcome = align_edited(seed, STATEMENTS, CALLEES, EDITS, outcome);
    check_rates(outcome);
}

/* A quadratic search would take minutes and gigabytes here. */
static void test_giant_function(void) {
    check_rates(align_edited(1, 100000, CALLEES, 500, (struct outcome){0}));
}

/* A block probe has the spots of the code that follows it, which are seldom far from its own. */
static void test_vague_trails(void) {
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_OWNED(pgo_outlines) *program = pgo_outlines_create(names, true, false);
    struct pgo_spot spots[] = {{.line = 100}, {.line = 101}, {.line = 200}, {.line = 300}};
    struct pgo_site sites[G_N_ELEMENTS(spots)];
    for (uint32_t i = 0; i < G_N_ELEMENTS(spots); i++)
        sites[i] = (struct pgo_site){.location = {i + 1, 0},
                                     .kind = PGO_SITE_PLAIN,
                                     .bound = PGO_NO_SITE,
                                     .spots = {&spots[i], 1},
                                     .trail = PGO_TRAIL_FOLLOWED};
    const struct pgo_outline function = {.sites = {.at = sites, .len = G_N_ELEMENTS(sites)}};
    const struct pgo_couple couple = {&(struct pgo_glossary){.new = program}, &function, &function};
    g_assert_cmpfloat(pgo_affinity(&couple, 0, 1, 0), >, -1);
    g_assert_cmpfloat(pgo_affinity(&couple, 0, 2, 0), <, -2);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/align/no-edits", test_no_edits);
    g_test_add_func("/align/random-edits", test_random_edits);
    g_test_add_func("/align/vague-trails", test_vague_trails);
    g_test_add_func("/align/giant", test_giant_function);
    return g_test_run();
}

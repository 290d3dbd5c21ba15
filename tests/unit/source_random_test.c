/* Generated programs, edited at random, in which the true place of each statement is known. */
#include "source_fixture.h"

enum {
    SEEDS = 60,
    FUNCTIONS = 6,
    BLOCKS = 12,
    BLOCK_LEN = 3,
    STATEMENTS = FUNCTIONS * BLOCKS * (BLOCK_LEN + 1)
};

/* An `if` and its body. Statements are numbered; those of the old program are below STATEMENTS. */
struct block {
    unsigned header, body[BLOCK_LEN];
    bool is_edited;
};

struct printer {
    GString *text;
    GRand *layout; /* NULL for a line to each statement */
    uint32_t line, line_offset;
    struct pgo_spot places[2 * STATEMENTS];
};

static void print(struct printer *printer, const char *text) {
    g_string_append(printer->text, text);
    if (printer->layout && g_rand_boolean(printer->layout)) {
        g_string_append(printer->text, g_rand_boolean(printer->layout) ? " " : " /* } */\t");
        return;
    }
    g_string_append_c(printer->text, '\n');
    printer->line++;
    printer->line_offset = printer->text->len;
}

static void print_statement(struct printer *printer, unsigned number, const char *text) {
    printer->places[number] =
        (struct pgo_spot){NULL, printer->line, printer->text->len - printer->line_offset + 1};
    print(printer, text);
}

/* Only one statement of a block is its own; the header and the rest recur in other blocks. */
static void print_block(struct printer *printer, const struct block *block) {
    static const char *const headers[] = {"if (x) {", "if (p->next) {", "while (n > 0) {"};
    static const char *const fillers[] = {"n++;", "check(p, n);", "p = p->next;", "return 0;", "x = 0;"};
    print_statement(printer, block->header, headers[block->header % G_N_ELEMENTS(headers)]);
    for (unsigned i = 0; i < BLOCK_LEN; i++) {
        unsigned number = block->body[i];
        g_autofree char *own =
            g_strdup_printf("step%u(p, %u%s);", number, number, block->is_edited ? ", x" : "");
        print_statement(printer, number, i == 1 ? own : fillers[number % G_N_ELEMENTS(fillers)]);
    }
    print(printer, "}");
}

static struct block new_block(unsigned *numbers) {
    struct block block = {.header = (*numbers)++};
    for (unsigned i = 0; i < BLOCK_LEN; i++)
        block.body[i] = (*numbers)++;
    return block;
}

static void print_function(struct printer *printer, const char *prefix, unsigned number,
                           const struct block *blocks) {
    g_autofree char *header = g_strdup_printf("int %s%u(struct node *p, int n, int x) {", prefix, number);
    print(printer, header);
    for (unsigned i = 0; i < BLOCKS; i++)
        print_block(printer, &blocks[i]);
    print(printer, "}");
}

/* Replaces a block by a new one elsewhere, moves another and edits a third. */
static void edit(struct block *blocks, GRand *random, unsigned *numbers) {
    for (unsigned round = 0; round < 2; round++) {
        unsigned from = g_rand_int(random) % BLOCKS, to = g_rand_int(random) % BLOCKS;
        struct block moved = round ? blocks[from] : new_block(numbers);
        memmove(blocks + from, blocks + from + 1, (BLOCKS - 1 - from) * sizeof *blocks);
        memmove(blocks + to + 1, blocks + to, (BLOCKS - 1 - to) * sizeof *blocks);
        blocks[to] = moved;
    }
    blocks[g_rand_int(random) % BLOCKS].is_edited = true;
}

static void print_programs(GRand *random, struct printer *old, struct printer *new) {
    struct block functions[FUNCTIONS][BLOCKS];
    unsigned numbers = 0;
    for (unsigned i = 0; i < FUNCTIONS; i++) {
        for (unsigned j = 0; j < BLOCKS; j++)
            functions[i][j] = new_block(&numbers);
        print_function(old, "f", i, functions[i]);
    }
    for (unsigned i = 0, first = g_rand_int(random) % FUNCTIONS; i < FUNCTIONS; i++) {
        unsigned number = (first + i) % FUNCTIONS;
        edit(functions[number], random, &numbers);
        print_function(new, g_rand_boolean(random) ? "f" : "renamed", number, functions[number]);
    }
}

static void test_random_edits(void) {
    unsigned survivors = 0, followed = 0, misplaced = 0, deleted = 0, revived = 0;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) old_text = g_string_new(NULL);
        g_autoptr(GString) new_text = g_string_new(NULL);
        struct printer old = {.text = old_text, .line = 1},
                       new = {.text = new_text, .layout = random, .line = 1};
        print_programs(random, &old, &new);
        TREES(trees);
        diff_texts(&trees, "a.c", old_text->str, new_text->str);
        for (unsigned i = 0; i < STATEMENTS; i++) {
            struct pgo_spot truth = new.places[i], found;
            bool is_found = pgo_source_follow(trees.diff, spot(&trees, "a.c", old.places[i].line, 1),
                                              &found) != PGO_SOURCE_GONE;
            bool is_right = is_found && found.line == truth.line && found.column == truth.column;
            survivors += truth.line != 0;
            deleted += truth.line == 0;
            followed += is_right;
            misplaced += is_found && truth.line && !is_right;
            revived += is_found && !truth.line;
        }
    }
    g_test_message("followed %u of %u, misplaced %u, revived %u of %u", followed, survivors, misplaced,
                   revived, deleted);
    g_assert_cmpuint(misplaced, ==, 0);
    g_assert_cmpuint(followed, >=, survivors - survivors / 100);
    /* A block that gives way to a look-alike in the same place cannot be told from an edited one. */
    g_assert_cmpuint(revived, <=, deleted / 10);
}

/* 50,000 statements of eight kinds, with a new one after each thousand. */
static void test_repetitive_function(const void *separator) {
    enum { COUNT = 50000, PERIOD = 1000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) old = g_string_new("void f(void) {\n");
    g_autoptr(GString) new = g_string_new("void f(void) {\n");
    for (unsigned i = 0; i < COUNT; i++) {
        unsigned kind = g_rand_int(random) % 8;
        g_string_append_printf(old, "emit(%u);%s", kind, (const char *)separator);
        g_string_append_printf(new, "%semit(%u);\n", i % PERIOD ? "" : "flush();\n", kind);
    }
    TREES(trees);
    diff_texts(&trees, "a.c", g_string_append(old, "}")->str, g_string_append(new, "}")->str);
    bool is_minified = strcmp(separator, "") == 0;
    for (unsigned i = 0; i < COUNT; i++) {
        struct pgo_spot place = is_minified ? spot(&trees, "a.c", 2, 1 + i * strlen("emit(0);"))
                                            : spot(&trees, "a.c", 2 + i, 1),
                        found;
        g_assert_cmpint(pgo_source_follow(trees.diff, place, &found), !=, PGO_SOURCE_GONE);
        g_assert_cmpuint(found.line, ==, 3 + i + i / PERIOD);
    }
}

static char *random_fragments(GRand *random, unsigned count) {
    static const char *const fragments[] = {
        "{",    "}",    "(",     ")",        ";",     ",",  ":",         "::",        "<",         ">", "=>",
        "\n",   "\\",   "\"",    "'",        "/*",    "*/", "R\"(",      "f",         "g(x)",      "1", "if",
        "else", "case", "catch", "operator", "class", "fn", "\n#if 0\n", "\n#else\n", "\n#endif\n"};
    GString *text = g_string_new(NULL);
    while (count--)
        g_string_append_printf(text, "%s ", fragments[g_rand_int(random) % G_N_ELEMENTS(fragments)]);
    return g_string_free(text, false);
}

static void test_nonsense_is_diffed_alike_on_any_threads(void) {
    enum { FRAGMENTS = 150 };
    for (unsigned seed = 0; seed < 5 * SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree char *old = random_fragments(random, FRAGMENTS);
        g_autofree char *added = random_fragments(random, 3);
        g_autoptr(GString) new =
            g_string_insert(g_string_new(old), g_rand_int_range(random, 0, (int)strlen(old)), added);
        const char *file = seed % 3 ? "a.cpp" : "a.rs";
        TREES(trees);
        diff_texts(&trees, file, old, new->str);
        PGO_OWNED(pgo_source_diff) *threaded = g_steal_pointer(&trees.diff);
        g_assert_null(try_diff(&trees, trees.old, file, 1));
        for (uint32_t line = 0; line < FRAGMENTS; line++) {
            struct pgo_spot place = spot(&trees, file, line, 0), a = {0}, b = {0};
            g_assert_cmpint(pgo_source_follow(threaded, place, &a), ==,
                            pgo_source_follow(trees.diff, place, &b));
            g_assert_cmpmem(&a, sizeof a, &b, sizeof b);
        }
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/source/random/edits", test_random_edits);
    g_test_add_data_func("/source/random/repetitive", "\n", test_repetitive_function);
    g_test_add_data_func("/source/random/minified", "", test_repetitive_function);
    g_test_add_func("/source/random/nonsense", test_nonsense_is_diffed_alike_on_any_threads);
    return g_test_run();
}

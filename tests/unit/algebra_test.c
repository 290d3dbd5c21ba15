#include "profile/algebra.h"
#include "random_samples.h"

enum { SEEDS = 200, TERMS = 5, DEPTH = 3 };

struct fixture {
    struct pgo_names *names;
    struct pgo_profile *profile;
    struct pgo_arena *arena;
    struct pgo_samples blank;
};

static void set_up(struct fixture *f, G_GNUC_UNUSED const void *data) {
    f->names = pgo_names_create();
    f->profile = pgo_profile_create(f->names);
    f->profile->traits.probes = true;
    f->arena = &f->profile->arena;
    f->blank.name = pgo_names_intern_string(f->names, "main");
}

static void tear_down(struct fixture *f, G_GNUC_UNUSED const void *data) {
    pgo_profile_destroy(f->profile);
    pgo_names_destroy(f->names);
}

static void generate(const struct fixture *f, uint32_t seed, struct pgo_samples *samples) {
    g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
    add_random_samples(&(struct generator){chance, f->profile}, samples, DEPTH);
}

static void test_sums_equal_adding_each_record(struct fixture *f, G_GNUC_UNUSED const void *data) {
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        struct pgo_samples wanted = f->blank, added = f->blank, absorbed = f->blank;
        for (uint32_t weight = 1; weight <= TERMS; weight++) {
            struct pgo_samples term = f->blank, copy;
            generate(f, seed * TERMS + weight, &term);
            for (uint32_t i = 0; i < weight; i++)
                generate(f, seed * TERMS + weight, &wanted);
            pgo_samples_add(f->arena, &added, &term, weight);
            pgo_samples_copy(f->arena, &term, weight, &copy);
            pgo_samples_absorb(f->arena, &absorbed, &copy);
        }
        pgo_samples_normalize(f->arena, &absorbed);
        assert_same_samples(&added, &wanted);
        assert_same_samples(&absorbed, &wanted);
    }
}

static void scatter_checksums(GRand *chance, struct pgo_samples *samples) {
    samples->checksum = g_rand_int_range(chance, 0, 4);
    PGO_FOREACH (inlinee, samples->inlinees)
        scatter_checksums(chance, *inlinee);
}

static void test_versions_in_any_order(struct fixture *f, G_GNUC_UNUSED const void *data) {
    pgo_conflicts *conflicts = &f->profile->conflicts;
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        struct pgo_samples terms[TERMS], forwards = f->blank, backwards = f->blank;
        for (uint32_t i = 0; i < TERMS; i++) {
            terms[i] = f->blank;
            generate(f, seed * TERMS + i, &terms[i]);
            scatter_checksums(chance, &terms[i]);
            pgo_samples_add(f->arena, &forwards, &terms[i], 1);
        }
        for (uint32_t i = TERMS; i-- > 0;)
            pgo_samples_absorb(f->arena, &backwards, &terms[i]);
        pgo_samples_normalize(f->arena, &backwards);
        pgo_samples_settle(f->arena, &forwards, conflicts);
        pgo_samples_settle(f->arena, &backwards, conflicts);
        assert_same_samples(&forwards, &backwards);
    }
    g_assert_cmpuint(conflicts->len, >, SEEDS);
}

/* At this size a quadratic path would not finish. */
static void test_normalize_rewritten_keys(struct fixture *f, G_GNUC_UNUSED const void *data) {
    enum { RECORDS = 200000 };
    struct pgo_samples samples = f->blank;
    for (uint32_t i = RECORDS; i-- > 0;) {
        struct pgo_samples *inlinee = pgo_arena_copy(f->arena, &f->blank, sizeof *inlinee);
        PGO_PUSH_IN(f->arena, inlinee->lines, (struct pgo_line){{0, i}, 1});
        PGO_PUSH_IN(f->arena, samples.inlinees, inlinee);
        PGO_PUSH_IN(f->arena, samples.targets,
                    (struct pgo_target){{1, i / 2}, f->blank.name, UINT64_MAX - 1});
    }
    pgo_samples_normalize(f->arena, &samples);
    g_assert_cmpuint(samples.inlinees.len, ==, 1);
    g_assert_cmpuint(samples.inlinees.at[0]->lines.len, ==, RECORDS);
    g_assert_cmpuint(samples.lines.len, ==, RECORDS / 2);
    for (uint32_t i = 0; i < RECORDS / 2; i++) {
        g_assert_cmpuint(samples.lines.at[i].location.discriminator, ==, i);
        g_assert_cmpuint(samples.targets.at[i].count, ==, UINT64_MAX);
    }
}

static void test_many_small_terms(struct fixture *f, G_GNUC_UNUSED const void *data) {
    enum { RECORDS = 50000, VERSIONS = 2, ROUNDS = 3 };
    struct pgo_samples sum = f->blank;
    for (uint32_t i = RECORDS * VERSIONS * ROUNDS; i > 0; i--) {
        struct pgo_line line = {{0, i / VERSIONS % RECORDS}, 1};
        struct pgo_samples inlinee = {
            .name = sum.name, .call_site = line.location, .total = 1, .attributes = i};
        struct pgo_samples term = {.total = 1,
                                   .checksum = 1 + i % VERSIONS,
                                   .lines = {&line, 1, 1},
                                   .inlinees = {(struct pgo_samples *[]){&inlinee}, 1, 1}};
        pgo_samples_add_ranked(f->arena, &sum, &term, (struct pgo_term){.weight = 2, .precedence = i});
    }
    pgo_samples_settle(f->arena, &sum, &f->profile->conflicts);
    g_assert_true(sum.checksum == VERSIONS && sum.lines.len == RECORDS && sum.inlinees.len == RECORDS);
    for (uint32_t i = 0; i < RECORDS; i++) {
        g_assert_true(sum.lines.at[i].count == 2 * ROUNDS && sum.inlinees.at[i]->total == 2 * ROUNDS);
        g_assert_cmpuint(sum.inlinees.at[i]->attributes, ==, (RECORDS * (ROUNDS - 1) + i) * VERSIONS + 1);
    }
    g_assert_cmpuint(f->profile->conflicts.len, ==, 1);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add("/algebra/sums", struct fixture, NULL, set_up, test_sums_equal_adding_each_record, tear_down);
    g_test_add("/algebra/versions", struct fixture, NULL, set_up, test_versions_in_any_order, tear_down);
    g_test_add("/algebra/normalize", struct fixture, NULL, set_up, test_normalize_rewritten_keys, tear_down);
    g_test_add("/algebra/small-terms", struct fixture, NULL, set_up, test_many_small_terms, tear_down);
    return g_test_run();
}

/* Seeded trees of samples over a few names and places, so that any two overlap. */
#pragma once

#include "profile/profile.h"

struct generator {
    GRand *chance;
    struct pgo_profile *profile; /* lends its names, its arena and its traits */
};

static inline uint32_t below(const struct generator *generator, int32_t limit) {
    return g_rand_int_range(generator->chance, 0, limit);
}

static inline const struct pgo_name *random_name(const struct generator *generator) {
    static const char *const names[] = {"main", "f", "_Z1gv", "h.__uniq.1"};
    return pgo_names_intern_string(generator->profile->names, names[below(generator, G_N_ELEMENTS(names))]);
}

static inline struct pgo_location random_location(const struct generator *generator) {
    return (struct pgo_location){below(generator, 3) * 100, below(generator, 2)};
}

/* Adds to whatever `samples` holds, record by record. */
static inline void add_random_samples(const struct generator *generator, struct pgo_samples *samples,
                                      int depth) {
    struct pgo_arena *arena = &generator->profile->arena;
    samples->total += below(generator, 100000);
    if (generator->profile->traits.probes)
        samples->checksum = samples->name->hash;
    for (uint32_t i = 1 + below(generator, 3); i > 0; i--) {
        struct pgo_location location = random_location(generator);
        uint32_t count = below(generator, 1000);
        pgo_samples_line(arena, samples, location)->count += count;
        if (below(generator, 2))
            pgo_samples_target(arena, samples, location, random_name(generator))->count += count;
    }
    for (uint32_t i = depth ? below(generator, 4) : 0; i > 0; i--) {
        struct pgo_location location = random_location(generator);
        add_random_samples(generator, pgo_samples_inlinee(arena, samples, location, random_name(generator)),
                           depth - 1);
    }
}

static inline void assert_same_samples(const struct pgo_samples *a, const struct pgo_samples *b) {
    g_assert_true(a->name == b->name && pgo_location_compare(a->call_site, b->call_site) == 0);
    g_assert_true(a->total == b->total && a->head == b->head && a->checksum == b->checksum);
    g_assert_cmpmem(a->lines.at, a->lines.len * sizeof *a->lines.at, b->lines.at,
                    b->lines.len * sizeof *b->lines.at);
    g_assert_cmpmem(a->targets.at, a->targets.len * sizeof *a->targets.at, b->targets.at,
                    b->targets.len * sizeof *b->targets.at);
    g_assert_cmpuint(a->inlinees.len, ==, b->inlinees.len);
    for (uint32_t i = 0; i < a->inlinees.len; i++)
        assert_same_samples(a->inlinees.at[i], b->inlinees.at[i]);
}

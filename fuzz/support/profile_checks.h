/* What the targets for a compiler's profiles do with an input: read it both ways, change it as `merge` can,
 * and see that every file that is written reads back the same. */
#pragma once

#include "format/digest.h"
#include "merge/sum.h"
#include "profile/layout.h"
#include "profile/overlap.h"
#include "profile/rename.h"
#include "support/fuzz.h"

/* Takes one of `count` ways. `dice` comes from the input as a whole, so that each byte is the format's. */
static inline size_t choose(size_t *dice, size_t count) {
    size_t choice = *dice % count;
    *dice = *dice / count + 3 * choice;
    return choice;
}

static inline struct pgo_error *read_profile(struct pgo_names *names, const char *path,
                                             const struct pgo_format **format, struct pgo_profile **ret) {
    PGO_GUARD(pgo_file_deinit) struct pgo_file file;
    return pgo_file_init(&file, path) ?: pgo_profile_read_file(names, &file, &fuzz_one_thread, format, ret);
}

#define ASSERT_SAME_ITEMS(a, b) \
    g_assert_cmpmem((a).at, (a).len * sizeof *(a).at, (b).at, (b).len * sizeof *(b).at)

static inline void assert_same_samples(const struct pgo_samples *a, const struct pgo_samples *b) {
    g_assert_true(a->name == b->name && pgo_location_compare(a->call_site, b->call_site) == 0);
    g_assert_true(a->total == b->total && a->head == b->head);
    g_assert_true(a->checksum == b->checksum && a->attributes == b->attributes);
    ASSERT_SAME_ITEMS(a->lines, b->lines);
    ASSERT_SAME_ITEMS(a->targets, b->targets);
    ASSERT_SAME_ITEMS(a->vtables, b->vtables);
    g_assert_cmpuint(a->inlinees.len, ==, b->inlinees.len);
    for (uint32_t i = 0; i < a->inlinees.len; i++)
        assert_same_samples(a->inlinees.at[i], b->inlinees.at[i]);
}

static inline void assert_same_functions(const struct pgo_profile *a, const struct pgo_profile *b) {
    g_assert_cmpuint(a->functions.len, ==, b->functions.len);
    PGO_FOREACH (function, a->functions) {
        const struct pgo_function *same =
            pgo_profile_find(b, (*function)->context, (*function)->samples.name);
        g_assert_nonnull(same);
        assert_same_samples(&(*function)->samples, &same->samples);
    }
}

static inline void check_round_trip(struct pgo_profile *source, size_t *dice) {
    static const struct pgo_format *const formats[] = {
        &pgo_format_llvm_text, &pgo_format_llvm, &pgo_format_gcc, &pgo_format_llvm, &pgo_format_llvm_binary};
    const struct pgo_format *format = formats[choose(dice, G_N_ELEMENTS(formats))], *found;
    struct pgo_write_options options = {.parallel = fuzz_one_thread};
    if (format == &pgo_format_llvm) {
        size_t option = choose(dice, 7);
        options.md5 = option == 1;
        options.split = option == 2;
    }
    bool is_exact = format != &pgo_format_gcc && !source->traits.afdo_version;
    if (format == &pgo_format_gcc)
        source->traits.afdo_version = 1 + choose(dice, 3);
    const char *path = fuzz_path("written");
    if (!fuzz_succeeds(pgo_profile_write(source, format, &options, path)))
        return;

    PGO_OWNED(pgo_profile) *copy = NULL;
    fuzz_require(read_profile(source->names, path, &found, &copy));
    g_assert_true(found == format);
    pgo_profile_recover_names(source, source);
    pgo_profile_recover_names(copy, source);
    /* GCC's files have no totals, and their own spelling of names. */
    if (is_exact)
        assert_same_functions(source, copy);
    PGO_GUARD(pgo_overlap_deinit) struct pgo_overlap overlap;
    pgo_overlap_init(&overlap, source, copy, &fuzz_one_thread);
}

static inline void change_layout(struct pgo_profile *profile, size_t *dice) {
    size_t change = choose(dice, 6);
    if (change == 1)
        pgo_profile_flatten(profile);
    else if (change == 2 || change == 3)
        fuzz_succeeds(pgo_profile_nest(profile, change == 3));
    else if (change == 4)
        pgo_profile_shed_cold_contexts(profile, (struct pgo_cold_contexts){100, true, 2, true},
                                       &(struct pgo_tally){0});
}

/* Streaming and fetching see what reading whole does. */
static inline void check_reader(const struct pgo_profile *whole, const char *path) {
    PGO_OWNED(pgo_reader) *reader = NULL;
    fuzz_require(pgo_reader_create(whole->names, path, &fuzz_one_thread, &reader));
    PGO_GUARD(pgo_digest_deinit) struct pgo_digest digest = {0};
    fuzz_require(pgo_digest_init(&digest, reader, (pgo_percentiles){0}, &fuzz_one_thread));
    PGO_OWNED(pgo_profile) *fetched = pgo_profile_create(whole->names);
    PGO_FOREACH (function, digest.profile->functions)
        fuzz_require(pgo_reader_fetch(reader, (*function)->samples.name, fetched));
    assert_same_functions(whole, fetched);
}

static inline void check_profile(const char *path, size_t dice) {
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_OWNED(pgo_profile) *profile = NULL;
    if (!fuzz_succeeds(read_profile(names, path, NULL, &profile)))
        return;
    size_t way = choose(&dice, 3);
    if (way == 1) {
        check_reader(profile, path);
    } else if (way == 2) {
        struct pgo_input twice[] = {{(char *)path, .weight = 1}, {(char *)path, .weight = 3}};
        const struct pgo_format *format;
        g_clear_pointer(&profile, pgo_profile_destroy);
        fuzz_require(
            pgo_sum(names, (pgo_inputs){twice, .len = 2}, &fuzz_one_thread, NULL, &format, &profile));
    }
    change_layout(profile, &dice);
    check_round_trip(profile, &dice);
}

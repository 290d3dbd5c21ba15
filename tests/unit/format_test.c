/* Each kind of file goes round, yields single functions, and survives damage. */
#include "format/reader.h"
#include "profile/rename.h"
#include "profile/tags.h"
#include "random_samples.h"

#include <sys/mman.h>
#include <unistd.h>

struct kind {
    const char *name, *format;
    struct pgo_profile_traits traits;
    struct pgo_write_options options;
};

static const struct kind kinds[] = {
    {.name = "text", .format = "llvm-text", .traits.probes = true},
    {.name = "text-contexts", .format = "llvm-text", .traits.contexts = true},
    {.name = "binary", .format = "llvm-binary"},
    {.name = "probes", .format = "llvm", .traits.probes = true},
    {.name = "contexts", .format = "llvm", .traits = {.probes = true, .contexts = true}},
    {.name = "compressed", .format = "llvm", .traits.probes = true, .options.compress = true},
    {.name = "md5", .format = "llvm", .options.md5 = true},
    {.name = "split", .format = "llvm", .options.split = true},
    {.name = "gcc-1", .format = "gcc", .traits.afdo_version = 1},
    {.name = "gcc-2", .format = "gcc", .traits.afdo_version = 2},
    {.name = "gcc-3", .format = "gcc", .traits.afdo_version = 3},
};

/* The optional last section of a file for GCC. */
enum { WORKING_SETS_SIZE = 8 + 128 * 12 };

static const struct pgo_parallel one_thread = {.threads = 1};

/* A profile, and a file in memory that holds it. */
struct fixture {
    struct pgo_names *names;
    struct pgo_profile *profile;
    const struct pgo_format *format;
    int fd;
    char *path, *bytes;
    size_t size;
};

static void assert_done(struct pgo_error *error) {
    g_assert_cmpstr(error ? error->message : NULL, ==, NULL);
}

/* GCC's files store no totals. */
static uint64_t derive_totals(struct pgo_samples *samples) {
    samples->total = 0;
    PGO_FOREACH (line, samples->lines)
        samples->total += line->count;
    PGO_FOREACH (inlinee, samples->inlinees)
        samples->total += derive_totals(*inlinee);
    return samples->total;
}

static void fit_to_gcc(struct pgo_profile *profile) {
    PGO_FOREACH (function, profile->functions) {
        derive_totals(&(*function)->samples);
        if (profile->traits.afdo_version == 3)
            PGO_PUSH(profile->tags,
                     (struct pgo_tag){(*function)->samples.name,
                                      pgo_names_intern_string(profile->names, "src/a.c"), .first_run = 7});
    }
}

static void set_up(struct fixture *f, const void *data) {
    const struct kind *kind = data;
    f->names = pgo_names_create();
    f->profile = pgo_profile_create(f->names);
    f->profile->traits = kind->traits;
    g_autoptr(GRand) chance = g_rand_new_with_seed(3);
    struct generator generator = {chance, f->profile};
    for (int i = 0; i < 6; i++) {
        struct pgo_frame frame = {.caller = random_name(&generator)};
        frame.call_site = random_location(&generator);
        struct pgo_context context = {&frame, kind->traits.contexts && i % 3};
        add_random_samples(&generator,
                           &pgo_profile_function(f->profile, context, random_name(&generator))->samples,
                           kind->traits.contexts ? 0 : i % 3);
    }
    if (kind->traits.afdo_version)
        fit_to_gcc(f->profile);

    g_autofree char *path = NULL;
    close(g_file_open_tmp(NULL, &path, NULL));
    assert_done(pgo_format_named(kind->format, &f->format));
    assert_done(pgo_profile_write(f->profile, f->format, &kind->options, path));
    g_assert_true(g_file_get_contents(path, &f->bytes, &f->size, NULL));
    unlink(path);
    f->fd = memfd_create("profile", 0);
    f->path = g_strdup_printf("/proc/self/fd/%d", f->fd);
    g_assert_cmpint(write(f->fd, f->bytes, f->size), ==, f->size);
}

static void tear_down(struct fixture *f, G_GNUC_UNUSED const void *data) {
    close(f->fd);
    g_free(f->path);
    g_free(f->bytes);
    pgo_profile_destroy(f->profile);
    pgo_names_destroy(f->names);
}

static void assert_holds(const struct fixture *f, struct pgo_profile *read,
                         const struct pgo_function *wanted) {
    pgo_profile_recover_names(read, f->profile);
    const struct pgo_function *found = pgo_profile_find(read, wanted->context, wanted->samples.name);
    g_assert_nonnull(found);
    assert_same_samples(&found->samples, &wanted->samples);
}

static struct pgo_error *read_path(struct pgo_names *names, const char *path,
                                   const struct pgo_format **format, struct pgo_profile **ret) {
    PGO_GUARD(pgo_file_deinit) struct pgo_file file;
    return pgo_file_init(&file, path) ?: pgo_profile_read_file(names, &file, &one_thread, format, ret);
}

static void test_round_trip(struct fixture *f, G_GNUC_UNUSED const void *data) {
    PGO_OWNED(pgo_profile) *read = NULL;
    const struct pgo_format *format;
    assert_done(read_path(f->names, f->path, &format, &read));
    g_assert_true(format == f->format);
    g_assert_cmpuint(read->functions.len, ==, f->profile->functions.len);
    g_assert_cmpuint(read->traits.afdo_version, ==, f->profile->traits.afdo_version);
    pgo_tags_add(&f->profile->tags, (pgo_tags){0});
    g_assert_cmpmem(read->tags.at, read->tags.len * sizeof *read->tags.at, f->profile->tags.at,
                    f->profile->tags.len * sizeof *read->tags.at);
    PGO_FOREACH (function, f->profile->functions)
        assert_holds(f, read, *function);
}

static void test_fetch(struct fixture *f, G_GNUC_UNUSED const void *data) {
    PGO_FOREACH (function, f->profile->functions) {
        PGO_OWNED(pgo_reader) *reader = NULL;
        assert_done(pgo_reader_create(f->names, f->path, &one_thread, &reader));
        g_assert_cmpuint(pgo_reader_contents(reader)->entries.len, ==, f->profile->functions.len);
        PGO_OWNED(pgo_profile) *read = pgo_profile_create(f->names);
        const struct pgo_name *name = (*function)->samples.name;
        assert_done(pgo_reader_fetch(reader, name, read));
        assert_done(pgo_reader_fetch(reader, name, read));
        assert_done(pgo_reader_fetch(reader, pgo_names_intern_string(f->names, "absent"), read));
        assert_holds(f, read, *function);
        PGO_FOREACH (fetched, read->functions)
            g_assert_true((*fetched)->samples.name == name);
    }
}

/* Whatever is read must be fit to write, and an error must name the file and a remedy. */
static bool is_readable(const struct fixture *f) {
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_OWNED(pgo_profile) *read = NULL;
    struct pgo_error *error = read_path(names, f->path, NULL, &read);
    if (error) {
        g_assert_true(g_str_has_prefix(error->message, f->path) && error->remedy);
        pgo_error_destroy(error);
        return false;
    }
    pgo_error_destroy(
        pgo_profile_write(read, f->format, &(struct pgo_write_options){.parallel = one_thread}, "/dev/null"));
    return true;
}

static void test_every_truncation(struct fixture *f, const void *data) {
    bool is_text = strcmp(((const struct kind *)data)->format, "llvm-text") == 0;
    for (size_t size = f->size; size-- > 0;) {
        g_assert_no_errno(ftruncate(f->fd, (off_t)size));
        g_assert_true(!is_readable(f) || is_text ||
                      (f->format == &pgo_format_gcc && size == f->size - WORKING_SETS_SIZE));
    }
}

static void test_every_byte_changed(struct fixture *f, G_GNUC_UNUSED const void *data) {
    size_t refused = 0;
    for (size_t i = 0; i < f->size; i++) {
        const uint8_t original = f->bytes[i],
                      changes[] = {0, 0x7f, 0xff, original + 1, original ^ 0x80, original};
        for (size_t j = 0; j < sizeof changes; j++) {
            g_assert_cmpint(pwrite(f->fd, &changes[j], 1, (off_t)i), ==, 1);
            refused += changes[j] != original && !is_readable(f);
        }
    }
    g_assert_cmpuint(refused, >, f->format == &pgo_format_gcc ? f->size - WORKING_SETS_SIZE : f->size);
    g_assert_true(is_readable(f));
}

/* Under AddressSanitizer, an allocation that a damaged count has sized ends the test. */
/* NOLINTBEGIN(bugprone-reserved-identifier,misc-use-internal-linkage) */
__attribute__((visibility("default"))) const char *__asan_default_options(void);
const char *__asan_default_options(void) {
    return "max_allocation_size_mb=4";
}
/* NOLINTEND(bugprone-reserved-identifier,misc-use-internal-linkage) */

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    const struct {
        const char *name;
        void (*run)(struct fixture *, const void *);
    } tests[] = {
        {"round-trip", test_round_trip},
        {"fetch", test_fetch},
        {"every-truncation", test_every_truncation},
        {"every-byte-changed", test_every_byte_changed},
    };
    for (const struct kind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
        for (size_t i = 0; i < G_N_ELEMENTS(tests); i++) {
            g_autofree char *path = g_strdup_printf("/format/%s/%s", kind->name, tests[i].name);
            g_test_add(path, struct fixture, kind, set_up, tests[i].run, tear_down);
        }
    }
    return g_test_run();
}

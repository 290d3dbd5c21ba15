#include "flags/fit.h"

#include "flags/spelling.h"
#include "format/bolt.h"
#include "format/kinds.h"
#include "format/reader.h"

#include <stdatomic.h>
#include <sys/stat.h>
#include <xxhash.h>

#define RECORD_AGAIN "record a build that has the flags of `pgokit flags` for this compiler"

/* The first releases that read each. */
enum { CLANG_REPEATS = 18, CLANG_VTABLES = 22 };

static struct pgo_error *refuse_empty(const struct pgo_file *file) {
    return pgo_error_advise(pgo_error_create("%s: the profile has no samples", file->path),
                            "record a run in which the program does work");
}

static struct pgo_error *check_family(const struct pgo_driver *compiler, const char *path,
                                      enum pgo_family family) {
    if (family == (compiler->kind == PGO_BOLT ? PGO_FAMILY_BOLT : PGO_FAMILY_SAMPLES))
        return NULL;
    if (family == PGO_FAMILY_COUNTS)
        return pgo_family_refuse(path, family, pgo_driver_name(compiler));
    if (family == PGO_FAMILY_BOLT)
        return pgo_error_advise(
            pgo_error_create("%s: a profile for BOLT, not for %s", path, pgo_driver_name(compiler)),
            "build with `pgokit flags COMPILER --bolt`, and give the profile to `pgokit flags llvm-bolt`");
    return pgo_error_advise(pgo_error_create("%s: a profile for a compiler, not for BOLT", path),
                            "make one with `pgokit gen -f bolt`");
}

static struct pgo_error *check_for_gcc(const struct pgo_driver *compiler, const char *path,
                                       const struct pgo_contents *contents) {
    if (contents->format != &pgo_format_gcc)
        return pgo_error_advise(
            pgo_error_create("%s: a profile in LLVM's format, which GCC cannot read", path), RECORD_AGAIN);
    if (contents->is_misencoded)
        return pgo_error_advise(
            pgo_error_create("%s: create_gcov wrote it in a form that GCC cannot read", path),
            "repair it: `pgokit merge PROFILE --gcc-version %u -o NEW`", compiler->release);
    unsigned wanted = pgo_afdo_version_for(compiler->release);
    if (contents->traits.afdo_version != wanted)
        return pgo_error_advise(
            pgo_error_create("%s: it has version %u of the format, and GCC %u reads only %u", path,
                             contents->traits.afdo_version, compiler->release, wanted),
            RECORD_AGAIN ", or carry the profile over to one with `pgokit refresh`");
    return NULL;
}

/* What only the records tell. */
struct survey {
    atomic_bool has_samples, has_vtables;
    atomic_bool has_nested_contexts; /* only inlinees that were contexts have attributes */
    bool has_repeats;                /* of a function */
};

static void survey_samples(struct survey *survey, const struct pgo_samples *samples) {
    if (!survey->has_samples && (samples->total || samples->head))
        survey->has_samples = true;
    if (samples->vtables.len)
        survey->has_vtables = true;
    PGO_FOREACH (inlinee, samples->inlinees) {
        if ((*inlinee)->attributes && !survey->has_nested_contexts)
            survey->has_nested_contexts = true;
        survey_samples(survey, *inlinee);
    }
}

static void survey_function(void *survey, G_GNUC_UNUSED size_t index, const struct pgo_samples *samples,
                            G_GNUC_UNUSED unsigned worker) {
    survey_samples(survey, samples);
}

/* It reads every record, so damage shows here and not in the middle of a build. */
static struct pgo_error *survey_records(const struct pgo_reader *reader, const struct pgo_parallel *parallel,
                                        struct survey *ret) {
    PGO_OWNED(pgo_profile) *profile = NULL;
    PGO_TRY(pgo_reader_load(reader, parallel, survey_function, ret, &profile));
    ret->has_repeats = profile->functions.len < pgo_reader_contents(reader)->entries.len;
    return NULL;
}

static struct pgo_error *check_for_llvm(const struct pgo_driver *compiler, const struct pgo_file *file,
                                        const struct pgo_contents *contents, bool has_hashed_names) {
    if (contents->format == &pgo_format_gcc)
        return pgo_error_advise(
            pgo_error_create("%s: a profile for GCC, not for %s", file->path, pgo_driver_name(compiler)),
            RECORD_AGAIN);
    if (contents->format == &pgo_format_llvm_text)
        PGO_TRY(pgo_spelling_check_llvm(file, compiler->kind == PGO_CLANG ? compiler->release : 0));
    if (has_hashed_names && contents->format != &pgo_format_llvm)
        return pgo_error_advise(
            pgo_error_create("%s: its names are MD5 hashes, which LLVM finds only in extbinary", file->path),
            "convert it: `pgokit merge PROFILE -f llvm -o NEW`");
    return NULL;
}

static struct pgo_error *check_for_clang(const struct pgo_driver *compiler, const char *path,
                                         const struct survey *survey) {
    if (survey->has_repeats && compiler->release < CLANG_REPEATS)
        return pgo_error_advise(pgo_error_create("%s: it lists a function twice, and clang %u keeps only one",
                                                 path, compiler->release),
                                "add them up: `pgokit merge PROFILE -o NEW`");
    if (survey->has_vtables && compiler->release < CLANG_VTABLES)
        return pgo_error_advise(
            pgo_error_create("%s: it has vtable counts, which clang %u cannot read", path, compiler->release),
            "use release %d or later, or make the profile with `pgokit gen`", CLANG_VTABLES);
    return NULL;
}

static struct pgo_error *check_for_rustc(const char *path, struct pgo_profile_traits traits,
                                         const struct survey *survey) {
    if (traits.probes)
        return pgo_error_advise(pgo_error_create("%s: a probe profile, and rustc has no pseudo-probes", path),
                                RECORD_AGAIN);
    /* Contexts need LTO, which Cargo does not take from RUSTFLAGS. */
    if (traits.contexts || survey->has_nested_contexts)
        return pgo_error_advise(
            pgo_error_create("%s: a profile with calling contexts, which are for Clang and not for rustc",
                             path),
            "make it again without --context, or flatten it: "
            "`pgokit merge PROFILE --convert-sample-profile-layout=flat -o NEW`");
    return NULL;
}

/* Rust's standard library comes compiled, perhaps with the other mangling, so its names have no vote. */
static bool has_legacy_mangling(const struct pgo_contents *contents) {
    g_autoptr(GRegex) standard = g_regex_new("core|std|alloc|hashbrown|rustc", G_REGEX_RAW, 0, NULL);
    int64_t lead = 0;
    PGO_FOREACH (entry, contents->entries) {
        const char *name = entry->name->text;
        if (!g_regex_match(standard, name, 0, NULL))
            lead += (g_str_has_prefix(name, "_ZN") && strstr(name, "17h")) - g_str_has_prefix(name, "_R");
    }
    return lead > 0;
}

static struct pgo_error *examine_samples(struct pgo_fit *fit, const struct pgo_driver *compiler,
                                         const struct pgo_file *file, const struct pgo_parallel *parallel) {
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_OWNED(pgo_reader) *reader = NULL;
    PGO_TRY(pgo_reader_create_over(names, file, parallel, &reader));
    const struct pgo_contents *contents = pgo_reader_contents(reader);
    struct survey survey = {0};
    PGO_TRY(survey_records(reader, parallel, &survey));
    if (!survey.has_samples)
        return refuse_empty(file);
    if (compiler->kind == PGO_GCC)
        return check_for_gcc(compiler, file->path, contents);
    PGO_TRY(check_for_llvm(compiler, file, contents, pgo_names_has_guids(names)));
    PGO_TRY(compiler->kind == PGO_CLANG ? check_for_clang(compiler, file->path, &survey)
                                        : check_for_rustc(file->path, contents->traits, &survey));

    fit->probes = contents->traits.probes;
    fit->contexts = contents->traits.contexts || contents->traits.preinlined || survey.has_nested_contexts;
    fit->flow_sensitive = contents->traits.flow_sensitive;
    /* Extbinary may hash or compress its names, and so has a flag for this. */
    fit->unique_names =
        contents->format == &pgo_format_llvm
            ? contents->traits.unique_suffixes
            : memmem(file->bytes, file->size, PGO_UNIQUE_SUFFIX, strlen(PGO_UNIQUE_SUFFIX)) != NULL;
    fit->legacy_mangling = compiler->kind == PGO_RUSTC && has_legacy_mangling(contents);
    return NULL;
}

static bool has_count_over(const struct pgo_bolt_profile *profile, uint64_t limit) {
    PGO_FOREACH (function, profile->functions) {
        PGO_FOREACH (branch, (*function)->branches)
            if (branch->count > limit)
                return true;
        PGO_FOREACH (sample, (*function)->samples)
            if (sample->count > limit)
                return true;
    }
    return false;
}

static struct pgo_error *examine_for_bolt(const struct pgo_driver *compiler, const struct pgo_file *file) {
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_OWNED(pgo_bolt_profile) *profile = NULL;
    PGO_TRY(pgo_bolt_read(names, file, &profile));
    if (!pgo_bolt_profile_has_counts(profile))
        return refuse_empty(file);
    if (has_count_over(profile, pgo_bolt_max_count(profile->header.form)))
        return pgo_error_advise(
            pgo_error_create("%s: llvm-bolt cannot read a count of 2^63 or more", file->path),
            "write it again: `pgokit merge PROFILE -o NEW`");
    return pgo_spelling_check_bolt(file, &profile->header, compiler->release);
}

/* Symbolic links stay, so that one can be pointed elsewhere; so does "..", which may follow one. */
static char *absolute_path(const char *path) {
    if (g_path_is_absolute(path))
        return g_strdup(path);
    g_autofree char *here = g_get_current_dir();
    return g_build_filename(here, path, NULL);
}

struct pgo_error *pgo_fit_init(struct pgo_fit *fit, const struct pgo_driver *compiler, const char *path,
                               const struct pgo_parallel *parallel) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!exists || !S_ISREG(status.st_mode))
        return pgo_error_advise(
            exists ? pgo_error_create("%s: not a regular file", path) : pgo_error_from_errno(path, "open"),
            "name a file from `pgokit gen`; for the build to be recorded, leave out --use");
    PGO_GUARD(pgo_file_deinit) struct pgo_file file;
    PGO_TRY(pgo_file_init(&file, path));
    const struct pgo_format *format;
    PGO_TRY(pgo_format_of_file(&file, &format));
    PGO_TRY(check_family(compiler, path, pgo_format_family(format)));

    fit->path = absolute_path(path);
    fit->fingerprint = XXH3_64bits(file.bytes, file.size);
    return compiler->kind == PGO_BOLT ? examine_for_bolt(compiler, &file)
                                      : examine_samples(fit, compiler, &file, parallel);
}

void pgo_fit_deinit(struct pgo_fit *fit) {
    g_free(fit->path);
}

static struct pgo_error *open_as_profile(const char *path, const struct pgo_parallel *parallel, bool *ret) {
    PGO_GUARD(pgo_file_deinit) struct pgo_file file;
    PGO_TRY(pgo_file_init(&file, path));
    const struct pgo_format *format;
    PGO_TRY(pgo_format_of_file(&file, &format));
    *ret = format != &pgo_format_llvm_text;
    if (*ret)
        return NULL;
    /* Any text is taken for LLVM's, until it is opened. */
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_OWNED(pgo_reader) *reader = NULL;
    PGO_TRY(pgo_reader_create_over(names, &file, parallel, &reader));
    *ret = pgo_reader_contents(reader)->entries.len;
    return NULL;
}

bool pgo_is_profile(const char *path, const struct pgo_parallel *parallel) {
    bool is_profile = false;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        pgo_error_destroy(open_as_profile(path, parallel, &is_profile));
    return is_profile;
}

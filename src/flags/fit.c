#include "flags/fit.h"

#include "base/text.h"
#include "format/reader.h"

#include <sys/stat.h>
#include <xxhash.h>

#define RECORD_AGAIN "record a build that has the flags of `pgokit flags` for this compiler"
#define REWRITE "write it again: `pgokit merge PROFILE -o NEW`"

static struct pgo_error *check_family(const struct pgo_driver *compiler, const char *path,
                                      enum pgo_family family) {
    if (family == (compiler->kind == PGO_BOLT ? PGO_FAMILY_BOLT : PGO_FAMILY_SAMPLES))
        return NULL;
    if (family == PGO_FAMILY_COUNTS)
        return pgo_error_advise(pgo_error_create("%s: it holds address counts, not a profile", path),
                                "turn it into one with `pgokit gen`");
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

/* LLVM takes a byte order mark for a part of the first, hottest name, and a trailing blank for damage. */
static struct pgo_error *check_text_for_llvm(const struct pgo_file *file) {
    struct pgo_text rest, line;
    PGO_TRY(pgo_text_of_file(file, &rest));
    if (rest.at != (const char *)file->bytes)
        return pgo_error_advise(pgo_text_error(file, rest.at, "LLVM misreads a byte order mark"), REWRITE);
    while (pgo_text_next_line(&rest, &line))
        if (line.end < rest.end && (*line.end == ' ' || *line.end == '\t') && *line.at != '#')
            return pgo_error_advise(pgo_text_error(file, line.end, "LLVM cannot read a trailing blank"),
                                    REWRITE);
    return NULL;
}

static struct pgo_error *check_for_llvm(const struct pgo_driver *compiler, const struct pgo_file *file,
                                        const struct pgo_contents *contents, bool has_hashed_names) {
    if (contents->format == &pgo_format_gcc)
        return pgo_error_advise(
            pgo_error_create("%s: a profile for GCC, not for %s", file->path, pgo_driver_name(compiler)),
            RECORD_AGAIN);
    if (has_hashed_names && contents->format != &pgo_format_llvm)
        return pgo_error_advise(
            pgo_error_create("%s: its names are MD5 hashes, which LLVM finds only in extbinary", file->path),
            "convert it: `pgokit merge PROFILE -f llvm -o NEW`");
    return contents->format == &pgo_format_llvm_text ? check_text_for_llvm(file) : NULL;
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
    if (contents->entries.len == 0)
        return pgo_error_advise(pgo_error_create("%s: the profile has no functions", file->path),
                                RECORD_AGAIN);
    if (compiler->kind == PGO_GCC)
        return check_for_gcc(compiler, file->path, contents);
    PGO_TRY(check_for_llvm(compiler, file, contents, pgo_names_has_guids(names)));

    fit->probes = contents->traits.probes;
    fit->contexts = contents->traits.contexts || contents->traits.preinlined;
    fit->flow_sensitive = contents->traits.flow_sensitive;
    /* Extbinary may hash or compress its names, and so has a flag for this. */
    fit->unique_names =
        contents->format == &pgo_format_llvm
            ? contents->traits.unique_suffixes
            : memmem(file->bytes, file->size, PGO_UNIQUE_SUFFIX, strlen(PGO_UNIQUE_SUFFIX)) != NULL;
    fit->legacy_mangling = compiler->kind == PGO_RUSTC && has_legacy_mangling(contents);
    return NULL;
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
    return compiler->kind == PGO_BOLT ? NULL : examine_samples(fit, compiler, &file, parallel);
}

void pgo_fit_deinit(struct pgo_fit *fit) {
    g_free(fit->path);
}

#include "flags/flags.h"

#include "flags/line.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The first releases of Clang with each. */
enum { CLANG_PROBES = 14, CLANG_NO_UNUSED_ARGUMENTS = 14, CLANG_PROFI = 15 };

struct build {
    const struct pgo_driver *compiler;
    const struct pgo_fit *fit; /* NULL without a profile */
    const struct pgo_flags_options *options;
    GStrvBuilder *flags;
};

#define ADD(build, ...) g_strv_builder_add_many((build)->flags, __VA_ARGS__, NULL)

G_GNUC_PRINTF(2, 3) static void add_printf(const struct build *build, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *flag = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    ADD(build, flag);
}

/* Ninja and compiler caches compare command lines, which would otherwise not change with the profile. */
static void add_fingerprint(const struct build *build) {
    add_printf(build, "-DPGOKIT_PROFILE=0x%016" PRIx64, build->fit->fingerprint);
}

/* Clang */

/* Clang hashes the source's path into a unique name, after mapping it as for __FILE__. The debug information
 * keeps the real paths, which -ffile-prefix-map would take from debuggers and from `pgokit report`. */
static struct pgo_error *add_source_root(const struct build *build, const char *root) {
    /* A build may spell the folder with its symbolic links or without. */
    g_autofree char *given = g_canonicalize_filename(root, NULL), *resolved = realpath(root, NULL);
    if (!resolved)
        return pgo_error_advise(pgo_error_from_errno(root, "find"), "give --source-root the sources' folder");
    if (strchr(given, '=') || strchr(resolved, '='))
        return pgo_error_advise(pgo_error_create("%s: Clang cannot map a path that has a `=`", given),
                                "build in another folder");
    add_printf(build, "-fmacro-prefix-map=%s/=", given);
    if (strcmp(given, resolved) != 0)
        add_printf(build, "-fmacro-prefix-map=%s/=", resolved);
    return NULL;
}

static struct pgo_error *add_clang_names(const struct build *build, bool probes) {
    /* A C function is renamed by this, so the profile has the last word. */
    bool unique = build->fit ? build->fit->unique_names : probes || build->options->unique_names;
    if (!unique) {
        if (probes)
            ADD(build, "-fno-unique-internal-linkage-names");
        return NULL;
    }
    ADD(build, "-funique-internal-linkage-names");
    for (char *const *root = build->options->source_roots ?: (char *[]){".", NULL}; *root; root++)
        PGO_TRY(add_source_root(build, *root));
    return NULL;
}

/* Those that only a compile or only a link takes, and of which the other would warn. */
static void add_clang_one_sided(const struct build *build) {
    bool flow_sensitive = build->fit && build->fit->flow_sensitive;
    if (!flow_sensitive && !build->options->bolt)
        return;
    bool has_brackets = build->compiler->release >= CLANG_NO_UNUSED_ARGUMENTS;
    ADD(build, has_brackets ? "--start-no-unused-arguments" : "-Qunused-arguments");
    if (flow_sensitive)
        ADD(build, "-mllvm", "-enable-fs-discriminator");
    if (build->options->bolt)
        ADD(build, "-Wl,--emit-relocs");
    if (has_brackets)
        ADD(build, "--end-no-unused-arguments");
}

static struct pgo_error *choose_for_clang(const struct build *build) {
    const struct pgo_flags_options *options = build->options;
    const struct pgo_fit *fit = build->fit;
    bool wants_probes = options->probes || options->contexts;
    if (fit && !fit->probes && wants_probes)
        return pgo_error_advise(
            pgo_error_create("%s: a line profile does not fit a build with probes", fit->path),
            "leave out --%s, or leave out --use and record that build",
            options->probes ? "probes" : "contexts");
    bool probes = fit ? fit->probes : wants_probes;
    if (probes && build->compiler->release < CLANG_PROBES)
        return pgo_error_advise(pgo_error_create("clang %s has no pseudo-probes", build->compiler->version),
                                "use release %d or later, or a line profile", CLANG_PROBES);

    /* Not -gline-tables-only, which would take away what an earlier -g gave. */
    ADD(build, "-g", probes ? "-fpseudo-probe-for-profiling" : "-fdebug-info-for-profiling");
    PGO_TRY(add_clang_names(build, probes));
    if (options->contexts)
        ADD(build, "-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer");
    /* A callee's counts lie under its callers. Unless those of other files can inline it, it has none. */
    if (options->contexts || (fit && fit->contexts))
        ADD(build, "-flto=thin");
    add_clang_one_sided(build);
    if (!fit)
        return NULL;
    add_printf(build, "-fprofile-sample-use=%s", fit->path);
    if (build->compiler->release >= CLANG_PROFI)
        ADD(build, "-fsample-profile-use-profi");
    /* Lists the profile among the headers in what -MD writes, unless Make or Ninja would misread it there. */
    if (!strpbrk(fit->path, "\"&'*:;<>?\\^`|\t\n")) {
        ADD(build, "-Xclang");
        add_printf(build, "-fdepfile-entry=%s", fit->path);
    }
    add_fingerprint(build);
    return NULL;
}

/* The others */

static struct pgo_error *refuse_clang_options(const struct build *build) {
    const struct pgo_flags_options *options = build->options;
    if (!options->probes && !options->contexts && !options->unique_names)
        return NULL;
    return pgo_error_advise(
        pgo_error_create("probes, contexts and unique names are for Clang, and this is %s %s",
                         pgo_driver_name(build->compiler), build->compiler->version),
        "leave out --probes, --contexts and --unique-names");
}

static struct pgo_error *choose_for_gcc(const struct build *build) {
    /* Not -g1: counts come from the statement marks. */
    ADD(build, "-g");
    /* BOLT gives up on many of the functions that GCC has split. */
    if (build->options->bolt)
        ADD(build, "-fno-reorder-blocks-and-partition", "-Wl,--emit-relocs");
    if (!build->fit)
        return NULL;
    /* For parallel LTO, GCC copies its options into a Makefile, and escapes nothing. */
    g_autofree char *alias = NULL;
    if (strpbrk(build->fit->path, "$'\n"))
        PGO_TRY(pgo_flags_alias(build->fit->path, &alias));
    add_printf(build, "-fauto-profile=%s", alias ?: build->fit->path);
    add_fingerprint(build);
    return NULL;
}

/* rustc lists the profile among its dependencies by itself. */
static struct pgo_error *choose_for_rustc(const struct build *build) {
    const struct pgo_fit *fit = build->fit;
    /* Cargo strips a release build, unless a later flag says otherwise. */
    ADD(build, "-Cdebuginfo=1", "-Cstrip=none", build->compiler->debug_info_option);
    /* The default depends on the release, the channel and RUSTC_BOOTSTRAP; the other mangling matches
     * nothing. */
    if (fit && fit->legacy_mangling)
        ADD(build, "-Zunstable-options", "-Csymbol-mangling-version=legacy");
    else
        ADD(build, "-Csymbol-mangling-version=v0");
    if (build->options->bolt)
        ADD(build, "-Clink-arg=-Wl,--emit-relocs");
    if (!fit)
        return NULL;
    if (fit->flow_sensitive)
        ADD(build, "-Cllvm-args=-enable-fs-discriminator");
    add_printf(build, "%s=%s", build->compiler->profile_option, fit->path);
    /* LLVM's better ways to infer counts and to lay out blocks, which it leaves off for line profiles. */
    ADD(build, "-Cllvm-args=-sample-profile-use-profi", "-Cllvm-args=-enable-ext-tsp-block-placement");
    return NULL;
}

static struct pgo_error *choose_for_bolt(const struct build *build) {
    if (!build->fit)
        return pgo_error_advise(
            pgo_error_create("llvm-bolt does nothing without a profile"),
            "add --use PROFILE; `pgokit flags COMPILER --bolt` prepares a build for BOLT");
    add_printf(build, "-data=%s", build->fit->path);
    ADD(build, "-reorder-blocks=ext-tsp",
        build->compiler->release >= 18 ? "-reorder-functions=cdsort" : "-reorder-functions=hfsort+",
        "-split-functions", "-split-all-cold", "-split-eh", "-update-debug-sections");
    return NULL;
}

struct pgo_error *pgo_flags_choose(const struct pgo_driver *compiler, const struct pgo_fit *fit,
                                   const struct pgo_flags_options *options, char ***ret) {
    static struct pgo_error *(*const by_kind[])(const struct build *) = {[PGO_CLANG] = choose_for_clang,
                                                                         [PGO_GCC] = choose_for_gcc,
                                                                         [PGO_RUSTC] = choose_for_rustc,
                                                                         [PGO_BOLT] = choose_for_bolt};
    g_autoptr(GStrvBuilder) flags = g_strv_builder_new();
    const struct build build = {compiler, fit, options, flags};
    if (compiler->kind != PGO_CLANG)
        PGO_TRY(refuse_clang_options(&build));
    PGO_TRY(by_kind[compiler->kind](&build));
    *ret = g_strv_builder_end(flags);
    return NULL;
}

bool pgo_flags_need_bootstrap(const struct pgo_driver *compiler, char *const *flags) {
    if (compiler->kind != PGO_RUSTC || g_str_has_suffix(compiler->version, "-nightly") ||
        g_str_has_suffix(compiler->version, "-dev"))
        return false;
    while (*flags && !g_str_has_prefix(*flags, "-Z"))
        flags++;
    return *flags;
}

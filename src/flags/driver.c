#include "flags/driver.h"

#include "format/format.h"

#define NAME_A_COMPILER "name the compiler as your build runs it: Clang, GCC, rustc or llvm-bolt"

static const struct {
    const char *name;
    const char *banner; /* a pattern, whose group is the version */
    unsigned oldest;    /* the first release that reads what pgokit writes */
} kinds[] = {
    [PGO_CLANG] = {"clang", "\\bclang version (\\d[\\d.]*)", 10},
    [PGO_GCC] = {"gcc", "^gcc version (\\d[\\d.]*)", PGO_GCC_MIN_RELEASE},
    [PGO_RUSTC] = {"rustc", "^rustc (\\d\\S*)", 1},
    [PGO_BOLT] = {"llvm-bolt", "LLVM version (\\d[\\d.]*)(?s:.*)^BOLT revision", 14},
};

/* The first group of the first match, or NULL. The caller frees it. */
static char *find(const char *pattern, const char *text) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* All that the command prints when given the words of `question`, whatever its status. The caller frees
 * `*ret`. */
static struct pgo_error *ask(char *const *command, const char *question, char **ret) {
    g_auto(GStrv) words = g_strsplit(question, " ", 0);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)command);
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    /* GCC translates its answers, and a stable rustc hides its -Z options. */
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", TRUE);
    environment = g_environ_setenv(environment, "RUSTC_BOOTSTRAP", "1", TRUE);

    g_autofree char *out = NULL, *err = NULL;
    g_autoptr(GError) failure = NULL;
    if (!g_spawn_sync(NULL, arguments, environment, G_SPAWN_SEARCH_PATH, NULL, NULL, &out, &err, NULL,
                      &failure))
        return pgo_error_advise(pgo_error_create("%s", failure->message), NAME_A_COMPILER);
    *ret = g_strconcat(out, err, NULL);
    return NULL;
}

static bool recognize(struct pgo_driver *compiler, const char *answer) {
    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds) && !compiler->version; kind++) {
        compiler->kind = kind;
        compiler->version = find(kinds[kind].banner, answer);
    }
    return compiler->version;
}

static struct pgo_error *identify(struct pgo_driver *compiler, char *const *command) {
    g_autofree char *answer = NULL, *verbose_answer = NULL;
    PGO_TRY(ask(command, "--version", &answer));
    if (recognize(compiler, answer))
        return NULL;
    /* There GCC gives only the name that it was run by. */
    PGO_TRY(ask(command, "-v", &verbose_answer));
    if (recognize(compiler, verbose_answer))
        return NULL;

    struct pgo_error *error = pgo_error_create("%s: not a compiler that pgokit knows: --version says `%.*s`",
                                               command[0], (int)MIN(strcspn(answer, "\n"), 200), answer);
    return g_str_has_prefix(answer, "cargo ")
               ? pgo_error_advise(error, "Cargo takes the flags of rustc: RUSTFLAGS=$(pgokit flags rustc)")
               : pgo_error_advise(error, NAME_A_COMPILER);
}

/* The help has lines like "  -Z   profile-sample-use=val -- ...". NULL if it has none; the caller frees it.
 */
static char *find_rustc_option(const char *name_pattern, const char *help) {
    g_autofree char *pattern = g_strdup_printf("^ *(-[CZ] +%s)=", name_pattern);
    g_autofree char *spaced = find(pattern, help);
    return spaced ? g_strdup_printf("%.2s%s", spaced, strrchr(spaced, ' ') + 1) : NULL;
}

static struct pgo_error *learn_rustc_options(struct pgo_driver *compiler, char *const *command) {
    /* A release that prints only the second list has both options there. */
    g_autofree char *help = NULL;
    PGO_TRY(ask(command, "-Chelp -Zhelp", &help));
    compiler->debug_info_option = find_rustc_option("debug-?info-for-profiling", help);
    compiler->profile_option = find_rustc_option("profile-sample-use", help);
    if (compiler->debug_info_option && compiler->profile_option)
        return NULL;
    return pgo_error_advise(
        pgo_error_create("%s: rustc %s has no options for sample profiles", command[0], compiler->version),
        "use a newer rustc");
}

struct pgo_error *pgo_driver_init(struct pgo_driver *compiler, char *const *words) {
    g_auto(GStrv) split = NULL;
    bool is_command_line = !words[1] && !g_file_test(words[0], G_FILE_TEST_EXISTS);
    if (is_command_line && !g_shell_parse_argv(words[0], NULL, &split, NULL))
        return pgo_error_advise(pgo_error_create("`%s` is not a command", words[0]), NAME_A_COMPILER);
    char *const *command = split ?: words;

    PGO_TRY(identify(compiler, command));
    compiler->release = strtoul(compiler->version, NULL, 10);
    if (compiler->release < kinds[compiler->kind].oldest)
        return pgo_error_advise(pgo_error_create("%s: %s %s is too old for pgokit's profiles", command[0],
                                                 pgo_driver_name(compiler), compiler->version),
                                "use release %u or later", kinds[compiler->kind].oldest);
    return compiler->kind == PGO_RUSTC ? learn_rustc_options(compiler, command) : NULL;
}

void pgo_driver_deinit(struct pgo_driver *compiler) {
    g_free(compiler->version);
    g_free(compiler->debug_info_option);
    g_free(compiler->profile_option);
}

const char *pgo_driver_name(const struct pgo_driver *compiler) {
    return kinds[compiler->kind].name;
}

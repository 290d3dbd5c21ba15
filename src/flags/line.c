#include "flags/line.h"

#include "base/output.h"

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#define OTHER_CACHE "point XDG_CACHE_HOME at a writable folder with a plain name"

static bool is_plain(char c) {
    return g_ascii_isalnum(c) || (unsigned char)c > 0x7f || strchr("+,-./=@_", c);
}

static bool is_plain_word(const char *word) {
    while (*word && is_plain(*word))
        word++;
    return !*word;
}

/* A flag a line. rustc takes each as it is; the others split at blanks, and obey backslashes. */
static char *response_text(const struct pgo_driver *compiler, char **flags) {
    GString *text = g_string_new(NULL);
    for (; *flags; flags++) {
        for (const char *c = *flags; *c; c++) {
            if (compiler->kind != PGO_RUSTC && !is_plain(*c))
                g_string_append_c(text, '\\');
            g_string_append_c(text, *c);
        }
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, FALSE);
}

/* A path in the cache folder that is named after `key`. The caller frees `*ret`, even after a failure. */
static struct pgo_error *cache_path(const char *key, const char *suffix, char **ret) {
    g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "pgokit", NULL);
    *ret = g_strdup_printf("%s/%016" PRIx64 ".%s", folder, XXH3_64bits(key, strlen(key)), suffix);
    if (!is_plain_word(folder))
        return pgo_error_create("%s: the flags need a file here, and its path would need quotes too", folder);
    return g_mkdir_with_parents(folder, 0700) == 0 ? NULL : pgo_error_from_errno(folder, "create");
}

static struct pgo_error *save(const char *path, const char *text) {
    PGO_OWNED(pgo_output) *output = NULL;
    PGO_TRY(pgo_output_create(path, &output));
    PGO_TRY(pgo_output_write(output, text, strlen(text)));
    return pgo_output_commit(output);
}

struct pgo_error *pgo_flags_line(const struct pgo_driver *compiler, char **flags, char **ret) {
    g_autofree char *letters = g_strjoinv("", flags);
    if (is_plain_word(letters)) {
        *ret = g_strjoinv(" ", flags);
        return NULL;
    }
    if (strchr(letters, '\n'))
        return pgo_error_advise(pgo_error_create("a path has a line break in it"),
                                "rename it, or take the flags from --json");

    g_autofree char *text = response_text(compiler, flags);
    g_autofree char *path = NULL;
    struct pgo_error *error = cache_path(text, "flags", &path) ?: save(path, text);
    if (error)
        return pgo_error_advise(error, OTHER_CACHE ", or take the flags from --json");
    *ret = g_strconcat("@", path, NULL);
    return NULL;
}

struct pgo_error *pgo_flags_alias(const char *path, char **ret) {
    struct pgo_error *error = cache_path(path, "prof", ret);
    if (!error && symlink(path, *ret) != 0 && errno != EEXIST)
        error = pgo_error_from_errno(*ret, "create");
    return error ? pgo_error_advise(error, OTHER_CACHE ", or move the profile") : NULL;
}

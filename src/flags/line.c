#include "flags/line.h"

#include "base/output.h"

#include <inttypes.h>
#include <stdbool.h>
#include <string.h>
#include <xxhash.h>

#define OTHER_CACHE \
    "point XDG_CACHE_HOME at a writable folder with a plain name, or take the flags from --json"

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

static struct pgo_error *save(const char *folder, const char *path, const char *text) {
    if (!is_plain_word(folder))
        return pgo_error_create(
            "%s: the flags need a response file, and this path for it would need quotes too", folder);
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return pgo_error_from_errno(folder, "create");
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
    g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "pgokit", NULL);
    g_autofree char *path =
        g_strdup_printf("%s/%016" PRIx64 ".flags", folder, XXH3_64bits(text, strlen(text)));
    struct pgo_error *error = save(folder, path, text);
    if (error)
        return pgo_error_advise(error, OTHER_CACHE);
    *ret = g_strconcat("@", path, NULL);
    return NULL;
}

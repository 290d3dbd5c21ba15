#include "base/demangle.h"

#include "base/names.h"

#include <glib.h>
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdbool.h>

/* libiberty's own limit turns down names of 1 KiB, which templates often exceed. Its stack grows with the
 * symbol, and through substitutions its output can grow exponentially. */
enum { LONGEST_SYMBOL = 16 << 10, LONGEST_RESULT = 64 << 10 };

struct result {
    GString *text;
    jmp_buf too_long;
};

static void append(const char *piece, size_t len, void *context) {
    struct result *result = context;
    g_string_append_len(result->text, piece, (gssize)len);
    if (result->text->len > LONGEST_RESULT)
        longjmp(result->too_long, 1);
}

static bool demangle_into(const char *symbol, int options, struct result *result) {
    if (setjmp(result->too_long))
        return true;
    /* Rust goes first, because its older symbols are valid C++ ones too. */
    if (rust_demangle_callback(symbol, options, append, result))
        return true;
    g_string_truncate(result->text, 0);
    return cplus_demangle_v3_callback(symbol, options | DMGL_NO_RECURSE_LIMIT, append, result);
}

/* The angle brackets of an operator's name have no partners. */
static size_t operator_name_len(const char *at) {
    const size_t len = strlen("operator");
    return *at == 'o' && strncmp(at, "operator", len) == 0 ? len + strspn(at + len, "<>=-") : 0;
}

static void elide_template_arguments(GString *text) {
    g_autofree char *whole = g_strdup(text->str);
    g_string_truncate(text, 0);
    unsigned depth = 0;
    for (const char *at = whole; *at;) {
        size_t len = MAX(operator_name_len(at), 1);
        /* Rust starts a path with the type that it belongs to, in angle brackets. */
        bool opens = *at == '<' && at > whole, closes = *at == '>' && depth > 0 && at[-1] != '-';
        depth -= closes;
        if (depth == 0)
            g_string_append(g_string_append_len(text, at, (gssize)len), opens ? "..." : "");
        depth += opens;
        at += len;
    }
}

char *pgo_demangle(const char *symbol, enum pgo_demangle_style style) {
    if (symbol[0] != '_' || strlen(symbol) > LONGEST_SYMBOL)
        return g_strdup(symbol);
    g_autofree char *stem =
        g_strndup(symbol, (strstr(symbol, PGO_UNIQUE_SUFFIX) ?: strchr(symbol, '\0')) - symbol);
    struct result result = {.text = g_string_new(NULL)};
    if (!demangle_into(stem, style == PGO_DEMANGLE_FULL ? DMGL_ANSI | DMGL_PARAMS : DMGL_ANSI, &result))
        g_string_assign(result.text, symbol);
    else if (style == PGO_DEMANGLE_BRIEF)
        elide_template_arguments(result.text);
    return g_string_free(result.text, FALSE);
}

#include "profile/structors.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <string.h>

/* The demangler takes stack in proportion. */
enum { MAX_SYMBOL_SIZE = 16384 };

/* 0 for any other function. */
static unsigned kind_of(const char *symbol) {
    return (unsigned)is_gnu_v3_mangled_ctor(symbol) ?: (unsigned)is_gnu_v3_mangled_dtor(symbol);
}

/* The digit follows C, D or, in an inheriting constructor, CI. So may one in an identifier, or that of the
 * constructor around a lambda; but only the right one changes what the demangler says. */
const struct pgo_name *pgo_structor_respell(struct pgo_names *names, const struct pgo_name *name,
                                            enum pgo_structor from, enum pgo_structor to) {
    if (name->len > MAX_SYMBOL_SIZE || !g_str_has_prefix(name->text, "_Z"))
        return name;
    g_autofree char *symbol = g_strdup(name->text);
    unsigned kind = 0;
    for (char *at = strchr(symbol, from); at; at = strchr(at + 1, from)) {
        if (!strchr("CDI", at[-1]))
            continue;
        kind = kind ?: kind_of(symbol);
        if (!kind)
            break;
        *at = (char)to;
        unsigned new_kind = kind_of(symbol);
        if (new_kind && new_kind != kind)
            return pgo_names_intern_string(names, symbol);
        *at = (char)from;
    }
    return name;
}

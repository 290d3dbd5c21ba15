#include "refresh/respell.h"

/* In the Itanium mangling, an identifier follows its length. These digits are no length: they number a
 * substitution, a template parameter or a constructor, or give an array's size or a literal's value. */
static bool is_other_number(const char *after_identifier, const char *digits, const char *end) {
    size_t before = digits - after_identifier;
    if (before >= 1 && strchr("STA", digits[-1]) && *end == '_')
        return true;
    if (before >= 1 && strchr("CD", digits[-1]) && end == digits + 1 && strchr("EIB", *end))
        return true;
    return before >= 2 && digits[-2] == 'L' && g_ascii_islower(digits[-1]) && *end == 'E';
}

const struct pgo_name *pgo_respell(struct pgo_names *names, const struct pgo_name *name,
                                   const struct pgo_source_diff *diff, const struct pgo_name *from,
                                   const struct pgo_name *to) {
    if (!g_str_has_prefix(name->text, "_Z"))
        return name == from ? to : pgo_source_renamed(diff, name);
    const char *stem_end = strchrnul(name->text, '.');
    const char *copied_to = name->text, *after_identifier = name->text;
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = name->text; (at += strcspn(at, G_CSET_DIGITS)) < stem_end;) {
        char *end;
        const char *digits = at;
        uint64_t len = g_ascii_strtoull(digits, &end, 10);
        at = end;
        if (len == 0 || len > (size_t)(stem_end - end) || is_other_number(after_identifier, digits, end))
            continue;
        const struct pgo_name *old = pgo_names_intern(names, end, len);
        const struct pgo_name *new = old == from ? to : pgo_source_renamed(diff, old);
        at = after_identifier = end + len;
        if (new) {
            g_string_append_printf(text, "%.*s%u%s", (int)(digits - copied_to), copied_to, new->len,
                                   new->text);
            copied_to = at;
        }
    }
    return text->len ? pgo_names_intern_string(names, g_string_append(text, copied_to)->str) : NULL;
}

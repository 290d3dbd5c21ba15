#include "profile/suffix.h"

#include <string.h>

/* Drops each suffix in turn if the name then ends with it. One that ends with a dot takes what follows. */
static size_t strip(const char *name, size_t len, const char *const *suffixes) {
    for (; *suffixes; suffixes++) {
        const char *last_dot = memrchr(name, '.', len);
        if (!last_dot)
            break;
        size_t suffix_len = strlen(*suffixes);
        size_t end = (*suffixes)[suffix_len - 1] == '.' ? (size_t)(last_dot + 1 - name) : len;
        if (end > suffix_len && memcmp(name + end - suffix_len, *suffixes, suffix_len) == 0)
            len = end - suffix_len;
    }
    return len;
}

size_t pgo_profile_name_len(const char *name, size_t len) {
    return strip(name, len, (const char *[]){".llvm.", ".part.", NULL});
}

size_t pgo_parent_name_len(const char *name, size_t len) {
    return strip(name, len,
                 (const char *[]){".cleanup", ".destroy", ".resume", ".cold", ".warm", ".llvm.", ".part.",
                                  ".isra.", ".constprop.", ".lto_priv.", NULL});
}

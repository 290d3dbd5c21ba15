#include "base/text.h"

struct pgo_error *pgo_text_of_file(const struct pgo_file *file, struct pgo_text *ret) {
    *ret = (struct pgo_text){(const char *)file->bytes, (const char *)file->bytes + file->size};
    if (pgo_text_skip(ret, "\xff\xfe") || pgo_text_skip(ret, "\xfe\xff"))
        return pgo_error_advise(pgo_error_create("%s: the text is in UTF-16", file->path),
                                "convert it with `iconv -f UTF-16 -t UTF-8`");
    pgo_text_skip(ret, "\xef\xbb\xbf");
    return NULL;
}

struct pgo_error *pgo_text_error(const struct pgo_file *file, const char *place, const char *format, ...) {
    size_t line = 1;
    for (const char *at = (const char *)file->bytes; (at = memchr(at, '\n', place - at)); at++)
        line++;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return pgo_error_create("%s:%zu: %s", file->path, line, cause);
}

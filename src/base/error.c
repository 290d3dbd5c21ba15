#include "base/error.h"

#include <errno.h>

struct pgo_error *pgo_error_create(const char *format, ...) {
    struct pgo_error *error = g_new0(struct pgo_error, 1);
    va_list arguments;
    va_start(arguments, format);
    error->message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return error;
}

void pgo_error_destroy(struct pgo_error *error) {
    if (!error)
        return;
    g_free(error->message);
    g_free(error->remedy);
    g_free(error);
}

struct pgo_error *pgo_error_from_errno(const char *path, const char *action) {
    return pgo_error_create("%s: cannot %s: %s", path, action, g_strerror(errno));
}

struct pgo_error *pgo_error_advise(struct pgo_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_free(error->remedy);
    error->remedy = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return error;
}

/* Errors. A fallible function returns one, or NULL on success; whoever receives it owns it. */
#pragma once

#include <glib.h>

struct pgo_error {
    char *message; /* what went wrong and where: the file first, then the place */
    char *remedy;  /* what the user can do about it, or NULL */
};

struct pgo_error *pgo_error_create(const char *format, ...) G_GNUC_PRINTF(1, 2)
    __attribute__((returns_nonnull));
void pgo_error_destroy(struct pgo_error *error);

/* "PATH: cannot ACTION: " and the text for the current errno. */
struct pgo_error *pgo_error_from_errno(const char *path, const char *action) __attribute__((returns_nonnull));

/* Sets the remedy and returns `error`. */
struct pgo_error *pgo_error_advise(struct pgo_error *error, const char *format, ...) G_GNUC_PRINTF(2, 3)
    __attribute__((returns_nonnull));

/* Returns from the calling function if `call` fails. */
#define PGO_TRY(call)                        \
    do {                                     \
        struct pgo_error *failure_ = (call); \
        if (failure_)                        \
            return failure_;                 \
    } while (0)

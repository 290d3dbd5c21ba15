/* Sums files that are read whole: on all cores, but added in the order of the inputs, so that neither the sum
 * nor an error depends on the threads. Each thread holds one input at a time. */
#pragma once

#include "format/kinds.h"
#include "format/lists.h"

/* Why each skipped input could not be read, in order. */
typedef PGO_VECTOR(struct pgo_error *) pgo_skipped_inputs;

void pgo_skipped_inputs_deinit(pgo_skipped_inputs *skipped);

/* An input, opened by one of the threads. */
struct pgo_opened_input {
    const struct pgo_file *file;
    const struct pgo_format *format;
    uint64_t weight;
    unsigned worker;
};

/* An error unless a file in `format` can be added to those of `family`. */
struct pgo_error *pgo_check_addable(const char *path, const struct pgo_format *format,
                                    enum pgo_family family);

struct pgo_fold {
    enum pgo_family family; /* an input of another is an error */
    /* Threads call it at once. The term must not point into the file. */
    struct pgo_error *(*read)(void *sum, const struct pgo_opened_input *input, void **term);
    /* It may take the term over, by clearing the pointer. */
    struct pgo_error *(*add)(void *sum, const struct pgo_input *input, void **term);
    void (*destroy)(void *term);
    void *sum;
};

/* Unless `skipped` is NULL, an input that cannot be read goes there, and is an error only if all are like it.
 */
struct pgo_error *pgo_inputs_fold(pgo_inputs inputs, const struct pgo_fold *fold,
                                  const struct pgo_parallel *parallel, pgo_skipped_inputs *skipped);

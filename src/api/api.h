/* What the entry points of libpgokit share. They only translate: the logic is that of the commands. */
#pragma once

#include "base/build_id.h"
#include "format/format.h"

#include <pgokit/pgokit.h>

/* The value of the caller's options, or the defaults for NULL. */
#define PGO_API_OPTIONS(type, options) ((options) ? *(options) : (struct type){0})

static inline struct pgokit_error *pgo_api_error(struct pgo_error *error) {
    return (struct pgokit_error *)error;
}

/* An error if `argument`, which the header calls `name`, is NULL. */
struct pgo_error *pgo_api_require(const void *argument, const char *name);

/* NULL for an empty list, as the jobs expect. */
const char *const *pgo_api_list(const char *const *list);

struct pgo_parallel pgo_api_parallel(unsigned threads);

/* Leaves `*format` as it is if `name` is NULL. */
struct pgo_error *pgo_api_format(const char *name, const struct pgo_format **format);

/* The sum of their samples. */
uint64_t pgo_api_conflicting_samples(pgo_conflicts conflicts);

struct pgokit_losses pgo_api_losses(const struct pgo_profile *profile,
                                    const struct pgo_write_report *written);

/* It borrows `path`. */
struct pgokit_binary pgo_api_binary(const char *path, const struct pgo_build_id *id, uint64_t samples);

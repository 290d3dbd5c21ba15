/* Gives weights to whatever has none, so that it shows when a pass drops them. */
#pragma once

#include "ir/helper/unit.h"

#include <stdint.h>

#define PGO_DEFAULT_ENTRY_COUNT 1000

struct pgo_inject_options {
    const char *module, *output; /* paths */
    uint64_t entry_count;        /* below UINT64_MAX */
};

/* What had no annotation, and now has one. */
struct pgo_injected {
    uint64_t functions, branches, selects;
    struct pgo_ir_times times;
};

struct pgo_error *pgo_inject(const struct pgo_inject_options *options, struct pgo_injected *ret);

/* The same for a module that has been read. */
struct pgo_error *pgo_inject_into(const struct pgo_ir_unit *unit, uint64_t entry_count,
                                  struct pgo_injected *ret);

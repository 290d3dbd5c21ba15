/* Finds the profile annotations that a module lacks, and the passes that dropped them. */
#pragma once

#include "ir/helper/choices.h"
#include "ir/helper/functions.h"

struct pgo_verify_options {
    const char *module;   /* a path */
    const char *pipeline; /* if not NULL: inject, and run this first */
};

enum pgo_flaw {
    PGO_FLAW_NO_ENTRY_COUNT,
    PGO_FLAW_NO_WEIGHTS,
    PGO_FLAW_WRONG_NUMBER,
    PGO_FLAW_ALL_ZERO,
};

struct pgo_finding {
    enum pgo_flaw flaw;
    const struct pgo_name *function;
    struct pgo_ir_place place;
    struct pgo_ir_choice choice; /* unless it is about the entry count */
    uint32_t weight_count;
    const struct pgo_name *pass; /* after which it first showed; NULL if the input had it */
    bool has_heat;               /* the function has an entry count */
    double heat;                 /* how often the place runs, by estimate; else how often for each call */
};

typedef PGO_VECTOR(struct pgo_finding) pgo_findings;

struct pgo_verified {
    uint64_t functions, exempt_functions, failed_functions;
    uint64_t choices;      /* that were checked */
    pgo_findings findings; /* the hottest first; the caller frees them */
    struct pgo_ir_times times;
};

/* The report's names are in `names`. */
struct pgo_error *pgo_verify(const struct pgo_verify_options *options, struct pgo_names *names,
                             struct pgo_verified *ret);

/* Attaches a BOLT profile to a binary as llvm-bolt does, and says what it would make of each function. */
#pragma once

#include "binary/machine/program.h"
#include "profile/bolt.h"

enum pgo_bolt_state {
    PGO_BOLT_VALID,
    PGO_BOLT_STALE,      /* its counts do not fit the function's code */
    PGO_BOLT_NO_CFG,     /* BOLT has no graph of the function to put counts on */
    PGO_BOLT_IGNORED,    /* the binary has no such function */
    PGO_BOLT_UNVERIFIED, /* only BOLT itself can tell whether it is valid or stale */
    PGO_BOLT_STATES,
};

struct pgo_bolt_verdict {
    const struct pgo_name *name;                 /* as the profile has it */
    const struct pgo_machine_function *function; /* NULL if ignored */
    enum pgo_bolt_state state;
    const char *reason; /* a phrase; NULL if valid */
    uint64_t samples;   /* the counts of its edges, or its plain samples */
};

struct pgo_bolt_attachment {
    /* One for each profiled function but the stubs of the PLT, by name. */
    PGO_VECTOR(struct pgo_bolt_verdict) verdicts;
    uint64_t functions[PGO_BOLT_STATES], samples[PGO_BOLT_STATES];
    uint64_t binary_functions; /* all but the PLT's: the M of BOLT's "N out of M" */
    struct pgo_arena arena;
};

struct pgo_bolt_attach_options {
    bool ignore_hash; /* as BOLT's --profile-ignore-hash: compare the numbers of blocks instead */
    struct pgo_parallel parallel;
};

/* Reads the bodies that it needs. The result points into `program`, which has the profile's table of names.
 * pgo_bolt_attachment_deinit() must follow, even after a failure. */
struct pgo_error *pgo_bolt_attach(const struct pgo_bolt_profile *profile, struct pgo_machine_program *program,
                                  const struct pgo_bolt_attach_options *options,
                                  struct pgo_bolt_attachment *ret);
void pgo_bolt_attachment_deinit(struct pgo_bolt_attachment *attachment);

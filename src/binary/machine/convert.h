/* From a BOLT profile by offsets (fdata) to the same by blocks (YAML), which takes the binary. */
#pragma once

#include "binary/machine/program.h"
#include "binary/machine/translation.h"
#include "profile/bolt.h"

struct pgo_conversion {
    struct pgo_machine_program *program; /* the bodies that it needs and lacks are read */
    /* If `program` was rewritten by BOLT and the profile is in the old offsets; otherwise NULL. */
    const struct pgo_bolt_translation *translation;
    struct pgo_parallel parallel;
    bool omits_hashes; /* the result is not for BOLT */
    /* Out: the records that name no function, block, edge or call of the binary, and are left out. So are
     * those within a function that has no blocks, but they may well be right. */
    uint64_t misfits;
};

/* `fdata` is normalised. On success the caller destroys `*ret`, which is too. */
struct pgo_error *pgo_bolt_to_yaml(struct pgo_conversion *conversion, const struct pgo_bolt_profile *fdata,
                                   struct pgo_bolt_profile **ret);

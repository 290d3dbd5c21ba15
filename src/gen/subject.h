/* One binary on its way through `gen`. */
#pragma once

#include "binary/binary.h"
#include "counts/counts.h"

struct pgo_subject {
    struct pgo_binary *binary;
    pgo_counts counts;
    bool is_mapped;     /* some recording has it */
    bool is_unverified; /* and in some recording, no build id vouches for it */
};

typedef PGO_VECTOR(struct pgo_subject) pgo_subjects;

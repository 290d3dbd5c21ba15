/* One binary on its way through `gen`. Every output is made from subjects. */
#pragma once

#include "binary/binary.h"
#include "counts/counts.h"

struct pgo_subject {
    char *path; /* as the user named it, or else as it was recorded */
    struct pgo_build_id build_id;
    struct pgo_binary *binary; /* NULL for a recorded file that has not been opened */
    struct pgo_counts counts;  /* normalized */
    bool is_mapped;            /* some recording has it */
    bool is_unverified;        /* and in some recording, no build id vouches for it */
};

typedef PGO_VECTOR(struct pgo_subject) pgo_subjects;

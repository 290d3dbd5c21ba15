/* From recordings, and the binaries that ran, to profiles. */
#pragma once

#include "gen/subject.h"
#include "gen/tally.h"
#include "perf/recording.h"

/* A file that was written. */
struct pgo_product {
    char *path;
    const struct pgo_format *format;
    uint32_t binaries, functions;
    bool is_from_hits; /* some binary had only plain samples */

    /* Only for a compiler's profile. */
    struct pgo_profile_traits traits;
    bool has_contexts;          /* flat or nested */
    bool needs_lto;             /* the contexts lead from one source file into another */
    bool lacks_flags;           /* the format cannot hold all of the traits */
    unsigned gcc_release;       /* 0 unless it is for GCC */
    uint32_t namesakes;         /* functions that the format cannot tell from a hotter one */
    uint32_t conflicts;         /* functions whose code differs between the binaries */
    uint64_t unreadable_probes; /* in sampled functions: see pgo_probe_is_readable() */
    struct pgo_tally trimmed;
    double density;
};

/* One run. The caller sets the first two fields, and zeroes the rest. */
struct pgo_gen {
    const struct pgo_gen_options *options;
    struct pgo_names *names;

    struct pgo_finder *finder;
    pgo_subjects subjects; /* in the end, those with counts, and those with most samples first */
    PGO_VECTOR(struct pgo_product) products;
    struct pgo_gen_tally tally;
    uint64_t unwound, frameless; /* as in struct pgo_contexts, for the contexts that were used */
    struct pgo_gaps gaps;        /* of all recordings */
    PGO_VECTOR(char *) notes;
};

/* It is an error if a named binary is not the recorded one, or if nothing can be learnt about it. One that
 * was only found in a recording is then left out, as long as another is not. */
struct pgo_error *pgo_gen_run(struct pgo_gen *gen);
void pgo_gen_deinit(struct pgo_gen *gen);

/* One binary on its way through `gen`. Every output is made from subjects. */
#pragma once

#include "binary/binary.h"
#include "binary/finder.h"
#include "counts/counts.h"
#include "gen/options.h"

struct pgo_subject {
    char *path; /* as the user named it, or else as it was recorded */
    struct pgo_build_id build_id;
    struct pgo_binary *binary; /* NULL for a recorded file that is not open */
    struct pgo_counts counts;  /* normalized, once all is counted */
    uint64_t samples;          /* those taken in it */
    bool is_named;             /* by the user */
    bool is_mapped;            /* some recording has it */
    bool is_unverified;        /* and in some recording, no build id vouches for it */
    bool lost_chains;          /* some were counted while it could not be opened */
    const char *output;        /* borrowed: the file that its counts went into */
    struct pgo_error *trouble; /* or else why they did not */
};

typedef PGO_VECTOR(struct pgo_subject) pgo_subjects;

void pgo_subject_deinit(struct pgo_subject *subject);

/* Opens the named binary, or looks for the recorded one; with its debug file, if the format needs that. */
struct pgo_error *pgo_subject_open(struct pgo_subject *subject, const struct pgo_gen_options *options,
                                   struct pgo_finder *finder, struct pgo_names *names);

/* Tells it of another path under which it was recorded. Whatever their order, it keeps the lowest of those
 * that lead to the binary, or else of all. */
void pgo_subject_offer_path(struct pgo_subject *subject, const char *path, struct pgo_finder *finder);

/* Takes over `trouble`, which may be NULL. It returns that for a named subject, which cannot be left out. */
struct pgo_error *pgo_subject_leave_out(struct pgo_subject *subject, struct pgo_error *trouble);

/* Whether its output would have calling contexts, if the samples have call chains. */
bool pgo_subject_wants_contexts(const struct pgo_subject *subject, const struct pgo_gen_options *options);

/* From the likeliest to the least likely to be what the user builds. */
enum pgo_standing {
    PGO_STANDING_OWN,
    PGO_STANDING_INSTALLED, /* a library in the system's folders */
    PGO_STANDING_RUNTIME,   /* the kernel, or the system's library for C or C++ */
    PGO_STANDINGS,
};

enum pgo_standing pgo_subject_standing(const struct pgo_subject *subject);

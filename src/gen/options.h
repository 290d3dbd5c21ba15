/* What is asked of `gen`. */
#pragma once

#include "format/format.h"

/* Zero means the default. */
struct pgo_context_options {
    enum {
        PGO_CONTEXTS_WITH_PROBES, /* if the binary has pseudo-probes and the samples have call chains */
        PGO_CONTEXTS_NEVER,
        PGO_CONTEXTS_ALWAYS,
    } when;
    bool no_preinliner;
    bool keep_cold;     /* without the pre-inliner: do not merge cold contexts into their functions */
    bool flat;          /* a function for each context, instead of callees nested in their callers */
    uint32_t max_depth; /* keep only so many of the innermost callers */
};

/* Each list of paths ends with NULL. */
struct pgo_gen_options {
    const char *const *recordings;    /* at least one */
    const char *const *binaries;      /* or NULL, for all that were recorded */
    const char *const *debug_folders; /* or NULL */
    const char *output;               /* a file; or a folder, which gets a file for each binary */
    const struct pgo_format
        *format;          /* or NULL, for that of the output's extension or the binary's compiler */
    unsigned gcc_release; /* or 0, for the one that built the binary */
    uint32_t pid;         /* the one process to count, or 0 for all */
    struct pgo_context_options contexts;
    bool ignore_probes; /* make a line profile even of a binary that has pseudo-probes */
    bool no_branches;   /* take every sample for a plain one */
    bool symbol_list;   /* list every function of the binaries in the profile */
    bool trim_cold;
    bool md5; /* store hashes in place of names */
    uint32_t density_cutoff;
    struct pgo_parallel parallel;
};

/* Refuses options that do not go together, and fills in what they imply. pgo_gen_run() needs that. */
struct pgo_error *pgo_gen_options_settle(struct pgo_gen_options *options);

/* What the name of a file of that format ends in. */
const char *pgo_gen_extension_of(const struct pgo_format *format);

static inline enum pgo_family pgo_gen_family(const struct pgo_gen_options *options) {
    return options->format ? pgo_format_family(options->format) : PGO_FAMILY_SAMPLES;
}

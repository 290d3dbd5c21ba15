/* The whole of a merge: from files of any one family to a file, with an account of what was left out. */
#pragma once

#include "merge/fold.h"
#include "profile/summary.h"

enum pgo_layout { PGO_LAYOUT_KEEP, PGO_LAYOUT_NEST, PGO_LAYOUT_FLAT };

/* What can be done only to a compiler's profile, in the order in which it applies. Zero means nothing. */
struct pgo_sample_edits {
    uint32_t discriminator_mask; /* for flow-sensitive ones */
    const char *remapping;       /* the path of a list: see pgo_renames_read() */

    /* See pgo_profile_shed_cold_contexts(). */
    bool merge_cold, trim_cold;
    uint64_t cold_frames;        /* 0 for 1 */
    const uint64_t *cold_count;  /* a total below this is cold; if NULL, the cutoff decides */
    const uint64_t *cold_cutoff; /* NULL for PGO_COLD_CUTOFF */

    enum pgo_layout layout;
    bool duplicate_into_base;
    const char *keep, *remove; /* patterns: see pgo_profile_grep() */

    uint64_t gcc_release;
    bool partial, flow_sensitive, drop_symbols;
    const char *symbol_list; /* the path of a list: see pgo_symbols_read() */

    /* See `struct pgo_write_options`. */
    bool md5, compress, split;
    uint64_t size_limit;
};

struct pgo_merge_options {
    struct pgo_parallel parallel;
    const char *output;
    const struct pgo_format *format;      /* NULL for that of the inputs */
    const struct pgo_sample_edits *edits; /* NULL for none */
    bool skip_bad;                        /* an input that cannot be read is an error only if all are */
    bool in_place;                        /* the output may be an input even if that looks like a mistake */
    bool lossy; /* what the format cannot hold may be left out even if the output is an input */
};

struct pgo_merge_report {
    const struct pgo_format *format;
    bool replaced_input;
    uint64_t functions, saturated_functions; /* both 0 for address counts */
    uint64_t max_count;                      /* of the format: where those stopped */
    uint64_t binaries;                       /* of address counts */
    GPtrArray *warnings;                     /* strings */

    /* What was left out. */
    pgo_skipped_inputs skipped;
    char *not_in_format; /* in words, or NULL */
    pgo_conflicts conflicts;
    struct pgo_tally cold_contexts, filtered, over_limit, namesakes;
};

/* Sums at least one input, and replaces the output whole or not at all. The report starts zeroed, must not
 * outlive `names`, and needs pgo_merge_report_deinit() even after a failure. */
struct pgo_error *pgo_merge(struct pgo_names *names, pgo_inputs inputs,
                            const struct pgo_merge_options *options, struct pgo_merge_report *report);
void pgo_merge_report_deinit(struct pgo_merge_report *report);

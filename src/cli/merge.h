/* What `merge` hands to the code for each family of formats. */
#pragma once

#include "cli/cli.h"
#include "cli/print.h"
#include "format/fold.h"

/* The options that only a compiler's profile can follow, as typed. */
struct pgo_samples_options {
    char *remapping, *function, *no_function, *symbol_list, *layout;
    char *size_limit, *cold_frames, *cold_count, *cold_cutoff, *gcc_version;
    gboolean md5, compress, split, partial, flow_sensitive, drop_symbols, merge_cold, trim_cold,
        duplicate_into_base;
};

struct pgo_merge {
    struct pgo_cli *cli;
    struct pgo_names *names;
    pgo_inputs inputs;
    const char *output;
    const struct pgo_format *format; /* of the inputs' family; NULL until they decide it */
    const struct pgo_samples_options *samples;
    bool skip_bad;
    bool replaces_input;
    bool is_surprise; /* that it does so, since the user has not said --in-place */
    bool lossy;       /* what the format cannot hold may be left out */
};

/* Each sums, writes and reports. */
struct pgo_error *pgo_merge_samples(struct pgo_merge *merge);
struct pgo_error *pgo_merge_bolt(struct pgo_merge *merge);
struct pgo_error *pgo_merge_counts(struct pgo_merge *merge);

/* What every report has. */
struct pgo_merged {
    pgo_skipped_inputs skipped;
    uint64_t functions, saturated;
    const char *not_in_format; /* in words, or NULL */
};

void pgo_merge_print(const struct pgo_merge *merge, const struct pgo_merged *merged);

/* Takes over `left_out`, an object of what else was dropped. */
json_t *pgo_merge_json(const struct pgo_merge *merge, const struct pgo_merged *merged, json_t *left_out);

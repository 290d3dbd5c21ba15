/* A profile at a glance: its kind, its summary and its hottest functions. */
#pragma once

#include "cli/ranking.h"
#include "format/digest.h"

struct pgo_overview_options {
    const struct pgo_ranking *ranking;
    bool hot_only;             /* list no function that is not hot */
    bool detailed;             /* print the percentiles, which JSON always has */
    const char *const *traits; /* words that end with NULL; or NULL, for those of the profile */
};

/* `contents` are those of the file that `digest` came from. */
void pgo_overview_report(const struct pgo_cli *cli, const struct pgo_overview_options *options,
                         const struct pgo_contents *contents, const struct pgo_digest *digest);

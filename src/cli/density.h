/* The options by which commands judge a profile's density, and what they say of it. */
#pragma once

#include "check/sparse.h"
#include "cli/ranking.h"

struct pgo_density_options {
    double threshold;
    int cutoff;
};

#define PGO_DENSITY_CUTOFF_OPTION(density)                                 \
    {"density-cutoff",                                                     \
     0,                                                                    \
     0,                                                                    \
     G_OPTION_ARG_INT,                                                     \
     &(density)->cutoff,                                                   \
     "Judge by the densest N millionths of the samples (default: 990000)", \
     "N"}

struct pgo_error *pgo_density_options_check(const struct pgo_density_options *density,
                                            const struct pgo_cli *cli);

json_t *pgo_density_json(double density, double threshold, const struct pgo_sparse_report *sparse,
                         const struct pgo_ranking *ranking);

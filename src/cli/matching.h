/* What `refresh` and `check --against` share: the options that steer the matcher, and its report. */
#pragma once

#include "cli/ranking.h"
#include "refresh/refresh.h"

#include <stdio.h>

struct pgo_matching {
    char **targets, **debug_folders;
    char *old_binary, *old_source, *new_source;
    gboolean no_renames, llvm_staleness;
    struct pgo_rename_thresholds thresholds;
    bool keeps_code; /* not an option: see refresh.h */
};

#define PGO_MATCHING_DEFAULTS                                                                               \
    {                                                                                                       \
        .thresholds = { PGO_DEFAULT_RENAME_SIMILARITY, PGO_DEFAULT_RENAME_CALLS, PGO_DEFAULT_RENAME_SITES } \
    }

/* All but the option for `targets`, whose name differs. */
/* clang-format off */
#define PGO_MATCHING_OPTIONS(m) \
    {"old", 0, 0, G_OPTION_ARG_FILENAME, &(m)->old_binary, "The binary that was profiled", "BINARY"}, \
    {"old-source", 0, 0, G_OPTION_ARG_FILENAME, &(m)->old_source, \
     "Its source: a folder or a Git revision", "DIR|REV"}, \
    {"new-source", 0, 0, G_OPTION_ARG_FILENAME, &(m)->new_source, \
     "The new source (default with --old-source: .)", "DIR"}, \
    {"debug-dir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &(m)->debug_folders, \
     "Look here too for the binaries' debug files; may be repeated", "DIR"}, \
    {"no-renames", 0, 0, G_OPTION_ARG_NONE, &(m)->no_renames, "Do not look for renamed functions", NULL}, \
    {"rename-similarity", 0, 0, G_OPTION_ARG_DOUBLE, &(m)->thresholds.similarity, \
     "How alike two bodies must be to prove a rename (default: 70)", "PERCENT"}, \
    {"rename-min-calls", 0, 0, G_OPTION_ARG_INT, &(m)->thresholds.calls, \
     "The calls that they must have in common (default: 2)", "N"}, \
    {"rename-min-sites", 0, 0, G_OPTION_ARG_INT, &(m)->thresholds.sites, \
     "Or else the lines or probes that they must have (default: 12)", "N"}

/* For the commands that print the report. */
#define PGO_LLVM_STALENESS_OPTION(m) \
    {"llvm-staleness", 0, 0, G_OPTION_ARG_NONE, &(m)->llvm_staleness, \
     "Also give the figures of LLVM's -report-profile-staleness", NULL}
/* clang-format on */

void pgo_matching_deinit(struct pgo_matching *matching);

/* It borrows from the options. */
struct pgo_evidence pgo_matching_evidence(const struct pgo_matching *matching);

/* Whether any option names code to match against. */
bool pgo_matching_is_wanted(const struct pgo_matching *matching);

/* Checks the options. The result borrows from them. */
struct pgo_error *pgo_matching_options(const struct pgo_matching *matching, const struct pgo_cli *cli,
                                       struct pgo_refresh_options *ret);

/* Checks the options, and runs pgo_refresh(). */
struct pgo_error *pgo_matching_run(const struct pgo_matching *matching, const struct pgo_cli *cli,
                                   struct pgo_profile *profile, struct pgo_refreshed *ret);

void pgo_matching_print(const struct pgo_matching *matching, const struct pgo_ranking *ranking,
                        const struct pgo_refreshed *refreshed, FILE *stream);
json_t *pgo_matching_json(const struct pgo_matching *matching, const struct pgo_ranking *ranking,
                          const struct pgo_refreshed *refreshed);

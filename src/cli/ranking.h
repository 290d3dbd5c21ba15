/* The options of a command that prints a list of functions. */
#pragma once

#include "cli/cli.h"
#include "cli/label.h"

struct pgo_ranking {
    int top; /* 0 for the default */
    gboolean all;
    struct pgo_label_style style;
};

#define PGO_RANKING_OPTIONS(ranking)                                                                     \
    {"topn", 'n', 0, G_OPTION_ARG_INT, &(ranking)->top, "List N functions (default: 10)", "N"},          \
        {"all", 0, 0, G_OPTION_ARG_NONE, &(ranking)->all, "List them all, with whole names", NULL}, {    \
        "mangled", 0, 0, G_OPTION_ARG_NONE, &(ranking)->style.mangled, "Print symbols as they are", NULL \
    }

/* Checks the options and fills in the defaults, of which `unlimited` lifts that for the length. */
struct pgo_error *pgo_ranking_check(struct pgo_ranking *ranking, const struct pgo_cli *cli, bool unlimited);

/* How many of `count` items to print, and the line that stands for the others. */
uint32_t pgo_ranking_len(const struct pgo_ranking *ranking, uint32_t count);
void pgo_ranking_print_rest(const struct pgo_ranking *ranking, uint32_t count);

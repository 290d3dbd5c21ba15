/* The option -o of a command that prints a report. */
#pragma once

#include "base/output.h"
#include "cli/cli.h"

#include <stdio.h>

struct pgo_redirect {
    char *path; /* the option's value, or NULL */
    struct pgo_output *output;
    struct pgo_error *error; /* of the first write that failed */
    FILE *original;
};

#define PGO_REDIRECT_OPTION(redirect) \
    {"output", 'o', 0, G_OPTION_ARG_FILENAME, &(redirect)->path, "Write the report to FILE", "FILE"}

/* If there is a path, standard output goes there from now on. The redirect must not move. */
struct pgo_error *pgo_redirect_start(struct pgo_redirect *redirect, const struct pgo_cli *cli);

/* Only this replaces the file. */
struct pgo_error *pgo_redirect_commit(struct pgo_redirect *redirect);

/* Accepts a zeroed one. */
void pgo_redirect_deinit(struct pgo_redirect *redirect);

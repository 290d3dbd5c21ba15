/* What annotate, inject and verify share. Their work needs libLLVM, so pgokit only checks their command lines
 * and then has pgokit-ir run the very same command. */
#pragma once

#include "cli/cli.h"
#include "cli/label.h"
#include "weights/annotate.h"
#include "weights/inject.h"
#include "weights/verify.h"

#include <stdio.h>

/* pgokit-ir has this table; pgokit does not. */
struct pgo_ir_jobs {
    struct pgo_error *(*annotate)(const struct pgo_annotate_options *, struct pgo_names *,
                                  struct pgo_annotated *);
    struct pgo_error *(*inject)(const struct pgo_inject_options *, struct pgo_injected *);
    struct pgo_error *(*verify)(const struct pgo_verify_options *, struct pgo_names *, struct pgo_verified *);
};

/* Runs the command in pgokit-ir. Its one operand is the module. */
struct pgo_error *pgo_cli_delegate(struct pgo_cli *cli);

/* The option --time. */
#define PGO_TIME_OPTION(wanted)                                                                             \
    {"time", 0, 0, G_OPTION_ARG_NONE, wanted, "Say how much of the time was LLVM's, and how much pgokit's", \
     NULL}

/* To standard error. All that has passed since the start and is not LLVM's counts as the command's own. */
void pgo_print_times(struct pgo_ir_times times);

/* Prints "FILE:LINE:COLUMN: FUNCTION: ", or as much of it as is known. */
void pgo_print_site(FILE *stream, struct pgo_ir_place place, const struct pgo_name *function,
                    struct pgo_label_style style);

/* An object with "function" and, if they are known, "file", "line" and "column". */
json_t *pgo_json_site(struct pgo_ir_place place, const struct pgo_name *function);

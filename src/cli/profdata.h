/* llvm-profdata's way with options, for the commands that stand in for it. */
#pragma once

#include "cli/cli.h"

#include <stdint.h>

/* pgo_cli_parse(), which here also takes LLVM's spellings: one dash before a long option, `=true` or `=false`
 * after a switch, and --sample. */
struct pgo_error *pgo_cli_parse_profdata(struct pgo_cli *cli, const GOptionEntry *options);

/* Parses the value of a numeric option, unless `text` is NULL. GLib's would take 010 for 8. */
struct pgo_error *pgo_cli_number(const struct pgo_cli *cli, const char *option, const char *text,
                                 uint64_t min, uint64_t max, uint64_t *ret);

/* The values of the string options, which die together. */
#define PGO_FREE_STRINGS(...)                                  \
    do {                                                       \
        char *strings_[] = {__VA_ARGS__};                      \
        for (size_t i_ = 0; i_ < G_N_ELEMENTS(strings_); i_++) \
            g_free(strings_[i_]);                              \
    } while (0)

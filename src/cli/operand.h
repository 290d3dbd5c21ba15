/* How the commands tell kinds of profile apart. Each opens its operand here, and looks its family up in a
 * table of handlers. */
#pragma once

#include "cli/cli.h"
#include "format/kinds.h"

struct pgo_operand {
    struct pgo_file file;
    const struct pgo_format *format;
    enum pgo_family family;
    struct pgo_names *names; /* borrowed */
};

/* pgo_operand_deinit() accepts a zeroed operand, and one that failed to open. */
struct pgo_error *pgo_operand_init(struct pgo_operand *operand, struct pgo_names *names, const char *path);
void pgo_operand_deinit(struct pgo_operand *operand);

/* The error of a command that has no handler for the operand's family. */
struct pgo_error *pgo_operand_refuse(const struct pgo_cli *cli, const struct pgo_operand *operand)
    __attribute__((returns_nonnull));

/* The name of the first option that has been set among those that are stored in the `size` bytes at `values`,
 * which started zeroed; or NULL. */
const char *pgo_option_given(const GOptionEntry *options, const void *values, size_t size);

/* An error if `option`, which may be NULL and is only for the family `wanted`, was given for another. */
struct pgo_error *pgo_family_check_option(const struct pgo_cli *cli, enum pgo_family family,
                                          enum pgo_family wanted, const char *option);

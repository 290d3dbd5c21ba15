/* The plain lists that steer a merge. Each has an item per line, and skips blank lines and those that start
 * with `#`. */
#pragma once

#include "format/format.h"

struct pgo_input {
    char *path;
    uint64_t weight;
    bool is_from_folder;  /* found there, and not named itself */
    bool is_required;     /* a sum never skips it */
    struct pgo_file file; /* zeroed unless it has been looked into: a pipe cannot be opened twice */
};

/* On the heap; it owns the paths. */
typedef PGO_VECTOR(struct pgo_input) pgo_inputs;

void pgo_inputs_deinit(pgo_inputs *inputs);

/* Points `*ret` at the input's file, which it opens in the zeroed `storage` if need be. */
struct pgo_error *pgo_input_open(const struct pgo_input *input, struct pgo_file *storage,
                                 const struct pgo_file **ret);

/* That of the first input whose format is known; that of samples if there is none. */
enum pgo_family pgo_inputs_family(pgo_inputs inputs);

/* Adds a file, or all that lie below a folder, in the order of their names. */
struct pgo_error *pgo_inputs_add(pgo_inputs *inputs, const char *path, uint64_t weight);

/* Adds "WEIGHT,PATH". */
struct pgo_error *pgo_inputs_add_weighted(pgo_inputs *inputs, const char *text);

/* Adds each "[WEIGHT,]PATH" of a list. */
struct pgo_error *pgo_inputs_add_list(pgo_inputs *inputs, const char *list_path);

/* Reads lines of "OLD NEW" into a map for pgo_profile_rename(). The hash of each old name is mapped too. */
struct pgo_error *pgo_renames_read(struct pgo_names *names, const char *path, GHashTable *new_names);

/* Appends a name per line. */
struct pgo_error *pgo_symbols_read(struct pgo_names *names, const char *path, pgo_name_list *symbols);

/* What a merge notes on its output, in an extended attribute: some of the files that it summed.
 *
 * It tells the second run of `merge *.prof -o all.prof` from an addition to a running total, whose arguments
 * can be the very same. A receipt no longer holds for a file that has been changed or copied, and a file
 * system without such attributes keeps none. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* So few fit into the inode of ext4. */
enum { PGO_RECEIPT_INPUTS = 8 };

struct pgo_receipt {
    uint32_t at[PGO_RECEIPT_INPUTS];
    uint32_t len;
};

/* Empty if the file has none. */
struct pgo_receipt pgo_receipt_read(const char *path, const struct stat *status);
void pgo_receipt_write(struct pgo_receipt receipt, const char *path);

/* A full receipt stays as it is. */
void pgo_receipt_add(struct pgo_receipt *receipt, const struct stat *input);

/* Strikes the input out, and tells whether it was there. */
bool pgo_receipt_remove(struct pgo_receipt *receipt, const struct stat *input);

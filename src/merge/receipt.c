#include "merge/receipt.h"

#include "base/vector.h"

#include <sys/xattr.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#define ATTRIBUTE "user.pgokit.sum"

static uint32_t fingerprint(const struct stat *status) {
    const uint64_t facts[] = {status->st_ino, status->st_size, status->st_mtim.tv_sec,
                              status->st_mtim.tv_nsec};
    return XXH3_64bits(facts, sizeof facts);
}

/* A program that writes over the output keeps its attributes. So each entry is stored mixed with the output's
 * own fingerprint, and then matches nothing. */
static void mix(struct pgo_receipt *receipt, const struct stat *output) {
    for (uint32_t i = 0; i < receipt->len; i++)
        receipt->at[i] ^= fingerprint(output);
}

struct pgo_receipt pgo_receipt_read(const char *path, const struct stat *status) {
    struct pgo_receipt receipt = {0};
    ssize_t size = getxattr(path, ATTRIBUTE, receipt.at, sizeof receipt.at);
    receipt.len = MAX(size, 0) / sizeof *receipt.at;
    mix(&receipt, status);
    return receipt;
}

void pgo_receipt_write(struct pgo_receipt receipt, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    mix(&receipt, &status);
    setxattr(path, ATTRIBUTE, receipt.at, receipt.len * sizeof *receipt.at, 0);
}

void pgo_receipt_add(struct pgo_receipt *receipt, const struct stat *input) {
    if (receipt->len < PGO_RECEIPT_INPUTS)
        receipt->at[receipt->len++] = fingerprint(input);
}

bool pgo_receipt_remove(struct pgo_receipt *receipt, const struct stat *input) {
    uint32_t len = receipt->len, unwanted = fingerprint(input);
    PGO_FILTER(entry, *receipt, *entry != unwanted);
    return receipt->len < len;
}

/* Input files, whole in memory. Threads may share one. */
#pragma once

#include "base/error.h"
#include "base/guard.h"

#include <stdbool.h>
#include <stdint.h>

struct pgo_file {
    char *path;
    const uint8_t *bytes; /* never NULL once open, even if the file is empty */
    size_t size;
    GBytes *contents; /* owns `bytes`; NULL unless the file is open */
};

/* The path "-" is standard input. A pipe is first copied to a nameless temporary file.
 * No descriptor stays open. pgo_file_deinit() accepts a zeroed file and one that failed to open. */
struct pgo_error *pgo_file_init(struct pgo_file *file, const char *path);
void pgo_file_deinit(struct pgo_file *file);

/* A second handle to an open file, with a life of its own. */
struct pgo_file pgo_file_share(const struct pgo_file *file);

/* Takes a part that has been read out of the resident set. It stays readable. */
void pgo_file_evict(const struct pgo_file *file, size_t offset, size_t size);

/* Whether both paths lead to one existing regular file. */
bool pgo_same_file(const char *path, const char *other);

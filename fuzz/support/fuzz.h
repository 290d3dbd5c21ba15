/* What the fuzz targets share. */
#pragma once

#include "base/error.h"
#include "base/parallel.h"

#include <stdbool.h>
#include <stdint.h>

/* Each target defines this. It aborts on a finding, and otherwise returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

extern const struct pgo_parallel fuzz_one_thread;

/* The path of `name` in a folder of this process's own, which is removed at exit. Never freed. */
const char *fuzz_path(const char *name);

/* Writes the file `name` in that folder, and returns its path. */
const char *fuzz_file(const char *name, const void *bytes, size_t size);

/* Whether a call succeeded. It consumes the error, and aborts on one with no message. */
bool fuzz_succeeds(struct pgo_error *error);

/* Aborts if a call failed: for reading back what we wrote, say. */
void fuzz_require(struct pgo_error *error);

/* Decides which binaries go into which file, and in which format, and writes the files. */
#pragma once

#include "gen/gen.h"

/* The subjects are counted and verified. Each ends up with an `output` or a `trouble`. */
struct pgo_error *pgo_write_products(struct pgo_gen *gen);

/* Finds pgokit-ir from the program or the library that this code is part of: beside it, as in a build folder,
 * or where `make install` puts it. No absolute path is built in, so an installation may be moved. */
#pragma once

#include "base/error.h"

/* The error names `module`, which needs the helper. The caller frees `*ret`. */
struct pgo_error *pgo_ir_locate_helper(const char *module, char **ret);

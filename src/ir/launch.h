/* Finds and runs pgokit-ir, which lies beside the running program or in ../libexec/pgokit. */
#pragma once

#include "base/error.h"

/* The remedy for a helper that does not speak this program's protocol. */
#define PGO_IR_REINSTALL "install pgokit and pgokit-ir from the same build"

/* Asks for a description of the module at `path`; see ir/protocol.h. However the helper fails, the error
 * names the module. The caller frees `*ret` with g_free(). Threads may call this at once. */
struct pgo_error *pgo_ir_ask_helper(const char *keys, const char *path, char **ret);

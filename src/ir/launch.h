/* Runs pgokit-ir. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

/* The remedy for a helper that does not speak this program's protocol. */
#define PGO_IR_REINSTALL "install pgokit and pgokit-ir from the same build"

/* Asks for a description of the module at `path`; see ir/protocol.h. However the helper fails, the error
 * names the module. The caller frees `*ret` with g_free(), even then. Threads may call this at once. */
struct pgo_error *pgo_ir_ask_helper(const char *keys, const char *path, char **ret);

/* Has the helper run one of pgokit's commands on the module at `path`, with this process's standard input and
 * output. `arguments` start with the command's name, and end with NULL. */
struct pgo_error *pgo_ir_run_command(char *const *arguments, const char *path, bool *check_failed);

/* Answers pgokit's questions about a module; see ir/protocol.h. */
#pragma once

#include "base/error.h"

/* Prints it, even if the module then proves invalid. */
struct pgo_error *pgo_ir_serve_description(const char *keys, const char *path);
struct pgo_error *pgo_ir_serve_validation(const char *path);

/* Answers pgokit's questions about a module; see ir/protocol.h. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct pgo_error *pgo_ir_serve_description(const char *keys, const char *path, struct pgo_buffer *answer);
struct pgo_error *pgo_ir_serve_validation(const char *path);

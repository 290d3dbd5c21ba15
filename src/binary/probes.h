/* Pseudo-probes, in the encoding that llvm/MC/MCPseudoProbe.h describes. */
#pragma once

#include "binary/code.h"

/* Gives each listing that has instructions its probes and their scopes. */
struct pgo_error *pgo_probes_read(struct pgo_code *code);

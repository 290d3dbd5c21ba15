/* Pseudo-probes, in the encoding that llvm/MC/MCPseudoProbe.h describes. */
#pragma once

#include "binary/code.h"

struct pgo_probe_scope {
    struct pgo_scope *scope;
    struct pgo_listing *listing;
};

typedef PGO_VECTOR(struct pgo_probe_scope) pgo_probe_scopes;

/* Gives each listing that has instructions its probes, in `arena`. Their scopes have no ids yet, so that
 * other threads may make scopes meanwhile; they are appended to `ret`, callers first. */
struct pgo_error *pgo_probes_read(const struct pgo_code *code, struct pgo_arena *arena,
                                  pgo_probe_scopes *ret);

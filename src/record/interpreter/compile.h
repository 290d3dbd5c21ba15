/* Compiles decoded operations to machine code, between bursts.
 *
 * Handlers reach each other by indirect jumps. A real program has more of them than the processor can
 * predict, and each then costs several times as much as the handler's work. */
#pragma once

#include "record/interpreter/executable.h"
#include "record/interpreter/machine.h"

struct pgo_compiler {
    PGO_VECTOR(pgo_handler *) handlers; /* of each operation that has been compiled, as they were */
    GHashTable *exits, *detours;        /* by handler; see struct pgo_template */
};

void pgo_compiler_init(struct pgo_compiler *compiler);
void pgo_compiler_deinit(struct pgo_compiler *compiler);

/* Compiles those of `ops` that are new, and has them run that code. The last one must halt. If `memory` takes
 * no more, they keep their handlers. */
void pgo_compile(struct pgo_compiler *compiler, struct pgo_executable *memory, struct pgo_op *ops,
                 uint32_t count);

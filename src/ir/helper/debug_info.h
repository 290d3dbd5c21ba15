/* Debug locations and the functions that they lie in, from LLVM's metadata. Each node is read once. */
#pragma once

#include "ir/helper/module.h"

#include <llvm-c/Types.h>

struct pgo_ir_debug_info {
    struct pgo_ir_module *module;
    LLVMContextRef context;
    GHashTable *scopes, *call_sites; /* by node */
    struct {
        LLVMMetadataRef node;
        const struct pgo_ir_scope *scope;
    } latest;
    PGO_VECTOR(LLVMMetadataRef) unknown_scopes; /* room to work in */
    bool is_damaged;                            /* a location led to no function, or nested without end */
};

void pgo_ir_debug_info_init(struct pgo_ir_debug_info *info, struct pgo_ir_module *module,
                            LLVMContextRef context);

/* Gives `function` the names and lines of its DISubprogram. Do this before asking for a location in it. */
void pgo_ir_debug_info_attach(struct pgo_ir_debug_info *info, struct pgo_ir_function *function,
                              LLVMMetadataRef subprogram);

/* The line of the opening brace. */
uint32_t pgo_ir_debug_info_scope_line(const struct pgo_ir_debug_info *info, LLVMMetadataRef subprogram);

/* Reads a DILocation, or NULL. Functions that are known only as inlined code are added to the module. */
struct pgo_ir_location pgo_ir_debug_info_location(struct pgo_ir_debug_info *info, LLVMMetadataRef node);

/* Whether a call may be inlined, and at what cost. LLVM-C offers neither, so these follow LLVM's rules for
 * what is safe, and only estimate what is wise. */
#pragma once

#include "ir/helper/unit.h"

#include <stdint.h>

struct pgo_ir_bulk {
    bool is_inlinable;
    bool is_always_inlined;
    uint32_t instructions;
    int64_t cost; /* on LLVM's scale, less what the call itself costs */
};

/* `function` is a definition. */
struct pgo_ir_bulk pgo_ir_measure(pgo_ir_value function);

/* The routine that unwinds it, or NULL. A caller takes on that of its callee, and can have only one. */
pgo_ir_value pgo_ir_personality(pgo_ir_value function);

/* Whether code compiled as `callee` is may become part of `caller`. */
bool pgo_ir_are_compatible(pgo_ir_value caller, pgo_ir_value callee);

/* Whether a direct call, or an indirect one once it is promoted, allows that `callee` is inlined there. */
bool pgo_ir_call_admits(pgo_ir_value call, pgo_ir_value callee);

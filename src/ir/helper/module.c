#include "ir/helper/module.h"

#include "profile/suffix.h"

const struct pgo_name *pgo_ir_profile_name(struct pgo_ir_module *module, const char *symbol, size_t len) {
    /* A first byte of 1 only tells LLVM to add no prefix of the platform's. */
    if (len && *symbol == '\1') {
        symbol++;
        len--;
    }
    return pgo_names_intern(module->names, symbol, pgo_profile_name_len(symbol, len));
}

struct pgo_ir_function *pgo_ir_module_add_function(struct pgo_ir_module *module, const char *symbol,
                                                   size_t len) {
    struct pgo_ir_function *function = PGO_ARENA_NEW(&module->arena, struct pgo_ir_function);
    function->name = function->probe_name = pgo_ir_profile_name(module, symbol, len);
    function->index = module->functions.len;
    PGO_PUSH(module->functions, function);
    return function;
}

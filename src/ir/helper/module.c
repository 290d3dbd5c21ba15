#include "ir/helper/module.h"

#include "profile/discriminator.h"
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

struct pgo_location pgo_ir_line_key(const struct pgo_ir_location *location,
                                    const struct pgo_ir_function *function, enum pgo_ir_keys keys) {
    bool is_flow_sensitive = keys == PGO_IR_KEYS_FLOW_SENSITIVE_LINES;
    return pgo_line_location(location->line, function->line,
                             location->discriminator &
                                 (is_flow_sensitive ? PGO_IR_DISCRIMINATOR_BITS : UINT32_MAX),
                             is_flow_sensitive);
}

const struct pgo_ir_location *pgo_ir_counted_location(const struct pgo_ir_location *location,
                                                      enum pgo_ir_keys keys) {
    while (keys == PGO_IR_KEYS_PROBES && location->inlined_at &&
           !pgo_discriminator_is_probe(location->inlined_at->discriminator))
        location = location->inlined_at;
    return location;
}

struct pgo_error *pgo_ir_no_debug_info(const struct pgo_ir_module *module) {
    return pgo_error_advise(pgo_error_create("%s: no debug information", module->unit->path),
                            "emit the IR with -g or -gline-tables-only, and -fdebug-info-for-profiling");
}

#include "ir/helper/serve.h"

#include "ir/helper/describe.h"
#include "ir/helper/discriminators.h"
#include "ir/helper/probes.h"
#include "ir/helper/read.h"

static enum pgo_ir_keys keys_named(const char *word) {
    if (strcmp(word, PGO_IR_PROBES) == 0)
        return PGO_IR_KEYS_PROBES;
    return strcmp(word, PGO_IR_LINES) == 0 ? PGO_IR_KEYS_LINES : PGO_IR_KEYS_FLOW_SENSITIVE_LINES;
}

static struct pgo_error *predict_keys(struct pgo_ir_module *module, enum pgo_ir_keys keys) {
    PGO_FOREACH (function, module->functions) {
        struct pgo_ir_body *body = (*function)->body;
        if (!body)
            continue;
        if (keys == PGO_IR_KEYS_PROBES && !module->has_probes)
            pgo_ir_predict_probes(body);
        else if (keys != PGO_IR_KEYS_PROBES && !module->has_debug_info)
            return pgo_ir_no_debug_info(module);
        else if (keys != PGO_IR_KEYS_PROBES && !module->has_discriminators)
            pgo_ir_predict_discriminators(body, keys == PGO_IR_KEYS_FLOW_SENSITIVE_LINES);
    }
    return NULL;
}

struct pgo_error *pgo_ir_serve_description(const char *keys, const char *path, struct pgo_buffer *answer) {
    struct pgo_ir_unit unit;
    PGO_TRY(pgo_ir_parse(&unit, path, PGO_IR_TO_READ));
    /* People edit text. Bitcode comes from a compiler, and verifying it would add half to the time. */
    if (!unit.is_bitcode)
        PGO_TRY(pgo_ir_validate(&unit));
    struct pgo_ir_module module;
    pgo_ir_read_symbols(&module, &unit, pgo_names_create());
    PGO_TRY(pgo_ir_read_all_bodies(&module));
    pgo_ir_read_scope_lines(&module);
    if (module.has_probes)
        pgo_ir_read_probe_descriptors(&module);
    PGO_TRY(predict_keys(&module, keys_named(keys)));
    pgo_ir_describe(&module, keys_named(keys), answer);
    return NULL;
}

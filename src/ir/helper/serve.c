#include "ir/helper/serve.h"

#include "ir/helper/describe.h"
#include "ir/helper/discriminators.h"
#include "ir/helper/probes.h"
#include "ir/helper/read.h"
#include "ir/helper/validate.h"

#include <stdio.h>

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

struct pgo_error *pgo_ir_serve_description(const char *keys, const char *path) {
    struct pgo_ir_unit unit;
    PGO_TRY(pgo_ir_parse(&unit, path, PGO_IR_TO_READ));
    struct pgo_ir_validator validator = pgo_ir_start_validating(&unit);
    struct pgo_ir_module module;
    pgo_ir_read_symbols(&module, &unit, pgo_names_create());
    PGO_TRY(pgo_ir_read_all_bodies(&module));
    PGO_FOREACH (function, module.functions)
        pgo_ir_read_scope_line(&module, *function);
    if (module.has_probes)
        pgo_ir_read_probe_descriptors(&module);
    struct pgo_error *error = predict_keys(&module, keys_named(keys));
    if (!error) {
        struct pgo_buffer answer = {0};
        pgo_ir_describe(&module, keys_named(keys), &answer);
        fwrite(answer.at, 1, answer.len, stdout);
    }
    return pgo_ir_finish_validating(&unit, validator) ?: error;
}

struct pgo_error *pgo_ir_serve_validation(const char *path) {
    struct pgo_ir_unit unit;
    PGO_TRY(pgo_ir_parse(&unit, path, PGO_IR_TO_READ));
    return pgo_ir_validate(&unit);
}

#include "weights/verify.h"

#include "ir/helper/validate.h"
#include "weights/blame.h"
#include "weights/inject.h"
#include "weights/inspect.h"

/* Adds to the findings, and replaces the other figures. `blame` may be NULL. */
static struct pgo_error *inspect_module(const struct pgo_ir_unit *unit, struct pgo_names *names,
                                        const struct pgo_blame *blame, struct pgo_verified *report) {
    PGO_LOCAL(pgo_ir_values, functions);
    pgo_ir_list_definitions(unit, &functions);
    *report = (struct pgo_verified){.functions = functions.len, .findings = report->findings};
    pgo_findings *findings = &report->findings;
    PGO_GUARD(pgo_inspector_deinit) struct pgo_inspector inspector;
    pgo_inspector_init(&inspector, unit, names);
    PGO_FOREACH (function, functions) {
        uint32_t first = findings->len;
        if (pgo_inspect(&inspector, *function, findings))
            report->choices += inspector.choices.len;
        else
            report->exempt_functions++;
        if (findings->len > first)
            PGO_TRY(pgo_estimate_heat(unit, *function, findings->at + first, findings->len - first));
        for (uint32_t i = first; blame && i < findings->len; i++)
            findings->at[i].pass = pgo_blame_pass(blame, *function, &findings->at[i]);
    }
    return NULL;
}

static struct pgo_error *inspect_input(struct pgo_ir_unit *unit, struct pgo_names *names,
                                       struct pgo_verified *report) {
    struct pgo_ir_validator validator = pgo_ir_start_validating(unit);
    PGO_TRY(inspect_module(unit, names, NULL, report));
    /* LLVM's verifier refuses weights of the wrong number, and its passes may crash on them. */
    PGO_FOREACH (finding, report->findings)
        if (finding->flaw == PGO_FLAW_WRONG_NUMBER)
            pgo_ir_drop_annotation(unit, finding->choice.instruction);
    return pgo_ir_finish_validating(unit, validator);
}

static struct pgo_error *inspect_after_passes(struct pgo_ir_unit *unit, const char *pipeline,
                                              struct pgo_names *names, struct pgo_verified *report) {
    PGO_FILTER(finding, report->findings, finding->flaw == PGO_FLAW_WRONG_NUMBER);
    PGO_TRY(pgo_inject_into(unit, PGO_DEFAULT_ENTRY_COUNT, &(struct pgo_injected){0}));
    PGO_OWNED(pgo_blame) *blame = NULL;
    PGO_TRY(pgo_blame_create(unit, pipeline, names, &blame));
    return inspect_module(unit, names, blame, report);
}

static int hottest_first(const void *left, const void *right, G_GNUC_UNUSED void *context) {
    const struct pgo_finding *a = left, *b = right;
    return PGO_COMPARE(b->has_heat, a->has_heat) ?: PGO_COMPARE(b->heat, a->heat);
}

struct pgo_error *pgo_verify(const struct pgo_verify_options *options, struct pgo_names *names,
                             struct pgo_verified *ret) {
    *ret = (struct pgo_verified){0};
    struct pgo_ir_unit unit;
    PGO_TRY(pgo_ir_parse(&unit, options->module, PGO_IR_TO_READ));
    PGO_TRY(inspect_input(&unit, names, ret));
    if (options->pipeline)
        PGO_TRY(inspect_after_passes(&unit, options->pipeline, names, ret));
    g_autoptr(GHashTable) failed = g_hash_table_new(NULL, NULL);
    PGO_FOREACH (finding, ret->findings)
        ret->failed_functions += g_hash_table_add(failed, (void *)finding->function);
    /* A stable sort: equals stay in the order of the module. */
    g_qsort_with_data(ret->findings.at, (int)ret->findings.len, sizeof *ret->findings.at, hottest_first,
                      NULL);
    ret->times = unit.times;
    return NULL;
}

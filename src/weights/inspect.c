#include "weights/inspect.h"

#include "cfg/frequency.h"
#include "weights/estimate.h"

static double sum_of(pgo_ir_weights weights) {
    double sum = 0;
    PGO_FOREACH (weight, weights)
        sum += *weight;
    return sum;
}

static void report(struct pgo_finding finding, pgo_ir_value function, struct pgo_names *names,
                   pgo_findings *findings) {
    finding.function = pgo_names_intern_string(names, pgo_ir_symbol(function));
    finding.place = pgo_ir_place_of(finding.choice.instruction ?: function, names);
    PGO_PUSH(*findings, finding);
}

void pgo_inspector_init(struct pgo_inspector *inspector, const struct pgo_ir_unit *unit,
                        struct pgo_names *names) {
    *inspector = (struct pgo_inspector){unit, names, pgo_ir_list_constructors(unit),
                                        .sound_notes = g_hash_table_new(NULL, NULL)};
}

void pgo_inspector_deinit(struct pgo_inspector *inspector) {
    g_hash_table_unref(inspector->constructors);
    g_hash_table_unref(inspector->sound_notes);
    PGO_FREE(inspector->choices);
    PGO_FREE(inspector->weights);
}

/* Returns false if there is none. */
static bool find_flaw(struct pgo_inspector *inspector, const struct pgo_ir_choice *choice,
                      struct pgo_finding *ret) {
    if (GPOINTER_TO_UINT(g_hash_table_lookup(inspector->sound_notes, choice->note)) == choice->ways)
        return false;
    enum pgo_ir_annotation annotation =
        pgo_ir_read_weights(inspector->unit, choice->note, &inspector->weights);
    *ret =
        (struct pgo_finding){PGO_FLAW_NO_WEIGHTS, .choice = *choice, .weight_count = inspector->weights.len};
    if (annotation == PGO_IR_NOT_ANNOTATED)
        return true;
    ret->flaw = ret->weight_count == choice->ways ? PGO_FLAW_ALL_ZERO : PGO_FLAW_WRONG_NUMBER;
    if (annotation == PGO_IR_ANNOTATED &&
        (ret->weight_count != choice->ways || sum_of(inspector->weights) == 0))
        return true;
    g_hash_table_insert(inspector->sound_notes, choice->note, GUINT_TO_POINTER(choice->ways));
    return false;
}

bool pgo_inspect(struct pgo_inspector *inspector, pgo_ir_value function, pgo_findings *findings) {
    uint64_t entries;
    bool is_annotated = pgo_ir_get_entry_count(inspector->unit, function, &entries) != PGO_IR_NOT_ANNOTATED;
    bool is_exempt = entries == 0 || pgo_ir_is_assembly(function) ||
                     g_hash_table_contains(inspector->constructors, function);
    if (!is_annotated && !is_exempt)
        report((struct pgo_finding){.flaw = PGO_FLAW_NO_ENTRY_COUNT}, function, inspector->names, findings);
    pgo_ir_list_choices(inspector->unit, function, &inspector->choices);
    PGO_FOREACH (choice, inspector->choices) {
        struct pgo_finding finding;
        /* The wrong number is invalid IR, which nothing excuses. */
        if (find_flaw(inspector, choice, &finding) && (!is_exempt || finding.flaw == PGO_FLAW_WRONG_NUMBER))
            report(finding, function, inspector->names, findings);
    }
    return !is_exempt;
}

/* From the weights that there are, and from the static estimate elsewhere. */
static double *find_probabilities(const struct pgo_ir_unit *unit, const struct pgo_ir_graph *graph) {
    const uint32_t *firsts = graph->cfg.successors.firsts;
    g_autofree struct pgo_ir_hints *hints = pgo_ir_find_hints(graph);
    g_autofree uint32_t *estimates = pgo_estimate_probabilities(&graph->cfg, hints);
    double *probabilities = g_new(double, firsts[graph->cfg.block_count] + 1);
    PGO_LOCAL(pgo_ir_weights, weights);
    for (uint32_t block = 0; block < graph->cfg.block_count; block++) {
        pgo_ir_read_weights(unit, pgo_ir_get_note(unit, graph->terminators.at[block]), &weights);
        double sum = weights.len == firsts[block + 1] - firsts[block] ? sum_of(weights) : 0;
        for (uint32_t edge = firsts[block]; edge < firsts[block + 1]; edge++)
            probabilities[edge] =
                sum > 0 ? weights.at[edge - firsts[block]] / sum : (double)estimates[edge] / PGO_CERTAIN;
    }
    return probabilities;
}

struct pgo_error *pgo_estimate_heat(const struct pgo_ir_unit *unit, pgo_ir_value function,
                                    struct pgo_finding *findings, uint32_t count) {
    PGO_GUARD(pgo_ir_graph_deinit) struct pgo_ir_graph graph;
    PGO_TRY(pgo_ir_graph_init(&graph, unit, function));
    g_autofree double *probabilities = find_probabilities(unit, &graph);
    g_autofree double *frequencies = pgo_cfg_frequencies(&graph.cfg, probabilities);
    uint64_t entries;
    bool has_entries = pgo_ir_get_entry_count(unit, function, &entries) == PGO_IR_ANNOTATED;
    for (uint32_t i = 0; i < count; i++) {
        findings[i].has_heat = has_entries;
        findings[i].heat = frequencies[findings[i].choice.block] * (has_entries ? (double)entries : 1);
    }
    return NULL;
}

#include "weights/inject.h"

#include "ir/helper/choices.h"
#include "ir/helper/functions.h"
#include "weights/estimate.h"

static uint32_t common_divisor(uint32_t a, uint32_t b) {
    return b ? common_divisor(b, a % b) : a;
}

/* As in LLVM, each edge gets the probability of reaching its block, over whichever edge. `sums`, by block, is
 * all zeros before and after. */
static void weigh_branch(const struct pgo_cfg *cfg, uint32_t block, const uint32_t *probabilities,
                         uint32_t *sums, pgo_ir_weights *ret) {
    struct pgo_blocks successors = pgo_neighbours(cfg->successors, block);
    for (uint32_t i = 0; i < successors.len; i++) {
        uint32_t *sum = &sums[successors.at[i]];
        *sum = MIN((uint64_t)*sum + probabilities[cfg->successors.firsts[block] + i], PGO_CERTAIN);
    }
    uint32_t divisor = 0;
    PGO_FOREACH (next, successors)
        divisor = common_divisor(sums[*next], divisor);
    ret->len = 0;
    PGO_FOREACH (next, successors)
        PGO_PUSH(*ret, sums[*next] / MAX(divisor, 1U));
    PGO_FOREACH (next, successors)
        sums[*next] = 0;
}

static struct pgo_error *inject_weights(const struct pgo_ir_unit *unit, pgo_ir_value function,
                                        struct pgo_injected *tally) {
    static const uint32_t select_weights[] = {2, 3};
    PGO_LOCAL(pgo_ir_choices, choices);
    PGO_LOCAL(pgo_ir_weights, weights);
    pgo_ir_list_choices(unit, function, &choices);
    PGO_FILTER(choice, choices, !choice->note);
    if (!choices.len)
        return NULL;

    PGO_GUARD(pgo_ir_graph_deinit) struct pgo_ir_graph graph;
    PGO_TRY(pgo_ir_graph_init(&graph, unit, function));
    g_autofree struct pgo_ir_hints *hints = pgo_ir_find_hints(&graph);
    g_autofree uint32_t *probabilities = pgo_estimate_probabilities(&graph.cfg, hints);
    g_autofree uint32_t *sums = g_new0(uint32_t, graph.cfg.block_count);
    PGO_FOREACH (choice, choices) {
        if (choice->kind == PGO_IR_SELECT) {
            pgo_ir_set_weights(unit, choice->instruction, select_weights, G_N_ELEMENTS(select_weights));
            tally->selects++;
        } else {
            weigh_branch(&graph.cfg, choice->block, probabilities, sums, &weights);
            pgo_ir_set_weights(unit, choice->instruction, weights.at, weights.len);
            tally->branches++;
        }
    }
    return NULL;
}

struct pgo_error *pgo_inject_into(const struct pgo_ir_unit *unit, uint64_t entry_count,
                                  struct pgo_injected *ret) {
    *ret = (struct pgo_injected){0};
    PGO_LOCAL(pgo_ir_values, functions);
    pgo_ir_list_definitions(unit, &functions);
    PGO_FOREACH (function, functions) {
        if (pgo_ir_is_assembly(*function))
            continue;
        uint64_t count;
        if (pgo_ir_get_entry_count(unit, *function, &count) != PGO_IR_ANNOTATED) {
            pgo_ir_set_entry_count(unit, *function, count = entry_count);
            ret->functions++;
        }
        /* Passes may drop what they like from a function that never runs. */
        if (count)
            PGO_TRY(inject_weights(unit, *function, ret));
    }
    return NULL;
}

struct pgo_error *pgo_inject(const struct pgo_inject_options *options, struct pgo_injected *ret) {
    struct pgo_ir_unit unit;
    PGO_TRY(pgo_ir_parse(&unit, options->module, PGO_IR_TO_REWRITE));
    PGO_TRY(pgo_inject_into(&unit, options->entry_count, ret));
    PGO_TRY(pgo_ir_write(&unit, options->output));
    ret->times = unit.times;
    return NULL;
}

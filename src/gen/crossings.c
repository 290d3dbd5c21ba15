#include "gen/crossings.h"

enum { NOTABLE_SHARE_DIVISOR = 20 };

struct walk {
    const uint32_t *units; /* by the id of a function's name */
    uint64_t min_total;
    uint64_t all, lost;
};

/* A callee that was inlined before, the compiler has. */
static void visit(struct walk *walk, const struct pgo_context_node *node, uint32_t home, bool is_lost) {
    const struct pgo_samples *samples = node->samples;
    const uint32_t unit = walk->units[node->name->id];
    if (samples) {
        is_lost |= unit != PGO_NO_UNIT && home != PGO_NO_UNIT && unit != home &&
                   !(samples->attributes & PGO_WAS_INLINED);
        pgo_accumulate(&walk->all, samples->total);
        pgo_accumulate(&walk->lost, is_lost && samples->total >= walk->min_total ? samples->total : 0);
    }
    PGO_FOREACH (child, node->children)
        visit(walk, child->node, home, is_lost);
}

/* ThinLTO renames each local function that another file comes to use. */
static bool shows_lto(const struct pgo_elf *elf) {
    PGO_FOREACH (symbol, elf->symbols)
        if (strstr(symbol->name, ".llvm."))
            return true;
    return false;
}

/* A function that begins contexts may exist only inlined. */
static uint32_t *list_units(const struct pgo_code *code) {
    const struct pgo_binary *binary = code->binary;
    uint32_t *units = pgo_no_indices(pgo_names_count(binary->names));
    PGO_FOREACH (extent, binary->extents) {
        const struct pgo_listing *listing = pgo_code_listing(code, extent);
        PGO_FOREACH (probe, listing->probes)
            if (probe->index == PGO_ENTRY_PROBE)
                units[probe->scope->name->id] = extent->die.unit;
        for (uint32_t i = 0; i < listing->instructions.len && !binary->has_probes; i++)
            if (listing->instructions.at[i].scope)
                units[listing->instructions.at[i].scope->name->id] = extent->die.unit;
    }
    PGO_FOREACH (extent, binary->extents)
        units[extent->function->id] = extent->die.unit;
    return units;
}

bool pgo_contexts_cross_files(const struct pgo_code *code, const struct pgo_context_node *root,
                              uint64_t min_total) {
    g_autofree uint32_t *units = list_units(code);
    struct walk walk = {units, .min_total = min_total};
    PGO_FOREACH (function, root->children)
        visit(&walk, function->node, units[function->node->name->id], false);
    return walk.lost > walk.all / NOTABLE_SHARE_DIVISOR && !shows_lto(&code->binary->elf);
}

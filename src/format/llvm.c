#include "format/llvm.h"

static int most_called_first(const void *left, const void *right) {
    const struct pgo_target *a = left, *b = right;
    return PGO_COMPARE(b->count, a->count) ?: pgo_name_compare(a->name, b->name);
}

void pgo_llvm_put_targets(pgo_targets targets, void (*put)(void *context, const struct pgo_target *),
                          void *context) {
    g_autofree struct pgo_target *copy = NULL;
    if (targets.len > 1) {
        targets.at = copy = g_memdup2(targets.at, targets.len * sizeof *targets.at);
        PGO_SORT(targets, most_called_first);
    }
    PGO_FOREACH (target, targets)
        put(context, target);
}

const struct pgo_format pgo_format_llvm = {
    .name = "llvm",
    .features = ~(unsigned)PGO_FEATURE_CONTEXT_INLINEE_METADATA,
    .write = pgo_llvm_extbinary_write,
};

const struct pgo_format pgo_format_llvm_text = {
    .name = "llvm-text",
    .features = PGO_FEATURE_PROBES | PGO_FEATURE_CONTEXTS | PGO_FEATURE_SPLIT | PGO_FEATURE_VTABLES |
                PGO_FEATURE_ATTRIBUTES | PGO_FEATURE_CONTEXT_INLINEE_METADATA,
    .write = pgo_llvm_text_write,
};

const struct pgo_format pgo_format_llvm_binary = {
    .name = "llvm-binary",
    .write = pgo_llvm_binary_write,
};

#include "format/llvm.h"

static int most_called_first(const void *left, const void *right) {
    const struct pgo_target *a = left, *b = right;
    return PGO_COMPARE(b->count, a->count) ?: pgo_name_compare(a->name, b->name);
}

void pgo_llvm_put_targets(pgo_targets targets, void (*put)(void *context, const struct pgo_target *),
                          void *context) {
    if (targets.len == 1) {
        put(context, targets.at);
        return;
    }
    targets.at = g_memdup2(targets.at, targets.len * sizeof *targets.at);
    PGO_SORT(targets, most_called_first);
    PGO_FOREACH (target, targets)
        put(context, target);
    g_free(targets.at);
}

const struct pgo_name *pgo_llvm_name(struct pgo_names *names, struct pgo_text text) {
    struct pgo_text rest = text;
    uint64_t guid;
    if (pgo_text_decimal(&rest, &guid) && rest.at == rest.end && (*text.at != '0' || pgo_text_len(text) == 1))
        return pgo_names_intern_guid(names, guid);
    return pgo_names_intern(names, text.at, pgo_text_len(text));
}

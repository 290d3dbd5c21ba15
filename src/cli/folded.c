#include "cli/folded.h"

#include "report/stacks.h"

#include <stdio.h>

/* Demangling is slow, and a name recurs in many stacks. */
static const char *frame_label(GHashTable *labels, const struct pgo_name *name,
                               struct pgo_label_style style) {
    char *label = g_hash_table_lookup(labels, name);
    if (!label) {
        /* The format has no escape for its separator, which Rust's array types contain. */
        label = g_strdelimit(pgo_name_label(name, style), ";", ',');
        g_hash_table_insert(labels, (void *)name, label);
    }
    return label;
}

void pgo_folded_print(const struct pgo_profile *profile, struct pgo_label_style style) {
    PGO_GUARD(pgo_stacks_deinit) struct pgo_stacks stacks;
    pgo_stacks_init(&stacks, NULL, profile);
    g_autoptr(GHashTable) labels = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    PGO_GUARD(pgo_buffer_deinit) struct pgo_buffer line = {0};
    PGO_LOCAL_VECTOR(size_t, ends); /* by depth: where in the line that frame ends */
    PGO_PUSH(ends, 0);
    for (const struct pgo_stack *stack = &stacks.root; (stack = pgo_stack_next(stack));) {
        ends.len = stack->depth;
        line.len = line.at ? ends.at[ends.len - 1] : 0;
        pgo_buffer_string(&line, stack->depth > 1 ? ";" : "");
        pgo_buffer_string(&line, frame_label(labels, stack->name, style));
        PGO_PUSH(ends, line.len);
        if (stack->self[PGO_TEST] == 0)
            continue;
        pgo_buffer_string(&line, " ");
        pgo_buffer_decimal(&line, stack->self[PGO_TEST]);
        pgo_buffer_string(&line, "\n");
        fwrite(line.at, 1, line.len, stdout);
    }
}

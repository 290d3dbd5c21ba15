#include "cli/folded.h"

#include "cli/print.h"
#include "report/stacks.h"

/* The format has no escape for its separator, which Rust's array types contain. */
static void put_frame(struct pgo_buffer *line, const char *label) {
    for (const char *separator; (separator = strchr(label, ';')); label = separator + 1) {
        pgo_buffer_bytes(line, label, separator - label);
        pgo_buffer_string(line, ",");
    }
    pgo_buffer_string(line, label);
}

void pgo_folded_print(const struct pgo_profile *profile, struct pgo_label_style style) {
    PGO_GUARD(pgo_stacks_deinit) struct pgo_stacks stacks;
    pgo_stacks_init(&stacks, NULL, profile);
    PGO_GUARD(pgo_labels_deinit) struct pgo_labels labels = {.style = style};
    PGO_GUARD(pgo_buffer_deinit) struct pgo_buffer frames = {0};
    PGO_LOCAL_VECTOR(size_t, ends); /* by depth: where in `frames` that one ends */
    PGO_PUSH(ends, 0);
    struct pgo_buffer text = {0};
    for (const struct pgo_stack *stack = &stacks.root; (stack = pgo_stack_next(stack));) {
        ends.len = stack->depth;
        frames.len = frames.at ? ends.at[ends.len - 1] : 0;
        pgo_buffer_string(&frames, stack->depth > 1 ? ";" : "");
        put_frame(&frames, pgo_labels_name(&labels, stack->name));
        PGO_PUSH(ends, frames.len);
        if (stack->self[PGO_TEST] == 0)
            continue;
        pgo_buffer_bytes(&text, frames.at, frames.len);
        pgo_buffer_string(&text, " ");
        pgo_buffer_decimal(&text, stack->self[PGO_TEST]);
        pgo_buffer_string(&text, "\n");
        pgo_print_if_full(&text);
    }
    pgo_print_and_free(&text);
}

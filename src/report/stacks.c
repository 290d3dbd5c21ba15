#include "report/stacks.h"

#include "profile/density.h"

struct builder {
    struct pgo_stacks *stacks;
    GHashTable *known; /* a set, by caller and name */
    PGO_VECTOR(struct pgo_stack *) sampled;
};

static guint hash_stack(const void *key) {
    const struct pgo_stack *stack = key;
    return (guint)(stack->name->hash + (uintptr_t)stack->caller / sizeof *stack);
}

static gboolean same_stack(const void *left, const void *right) {
    const struct pgo_stack *a = left, *b = right;
    return a->caller == b->caller && a->name == b->name;
}

static struct pgo_stack *enter(struct builder *builder, struct pgo_stack *caller,
                               const struct pgo_name *name) {
    struct pgo_stack key = {.name = name, .caller = caller, .depth = caller->depth + 1};
    struct pgo_stack *stack = g_hash_table_lookup(builder->known, &key);
    if (!stack) {
        stack = pgo_arena_copy(&builder->stacks->arena, &key, sizeof key);
        g_hash_table_add(builder->known, stack);
    }
    return stack;
}

static void add_samples(struct builder *builder, enum pgo_side side, struct pgo_stack *caller,
                        const struct pgo_samples *samples, bool is_inlined) {
    struct pgo_stack *stack = enter(builder, caller, samples->name);
    stack->is_inlined |= is_inlined;
    pgo_accumulate(&stack->self[side], pgo_samples_own_body(samples).samples);
    for (struct pgo_stack *outer = stack; stack->self[side] && !outer->has_samples; outer = outer->caller) {
        outer->has_samples = true;
        PGO_PUSH(builder->sampled, outer);
    }
    PGO_FOREACH (inlinee, samples->inlinees)
        if (!((*inlinee)->attributes & PGO_DUPLICATED_INTO_BASE))
            add_samples(builder, side, stack, *inlinee, true);
}

static void add_profile(struct builder *builder, enum pgo_side side, const struct pgo_profile *profile) {
    PGO_FOREACH (function, profile->functions) {
        const struct pgo_samples *samples = &(*function)->samples;
        struct pgo_stack *caller = &builder->stacks->root;
        PGO_FOREACH (frame, (*function)->context)
            caller = enter(builder, caller, frame->caller);
        add_samples(builder, side, caller, samples, caller->depth && samples->attributes & PGO_WAS_INLINED);
    }
}

/* Only the order among siblings shows, so the callers' addresses may group them. */
static int last_sibling_first(const void *left, const void *right) {
    const struct pgo_stack *a = *(struct pgo_stack *const *)left, *b = *(struct pgo_stack *const *)right;
    return PGO_COMPARE((uintptr_t)a->caller, (uintptr_t)b->caller) ?: pgo_name_compare(b->name, a->name);
}

void pgo_stacks_init(struct pgo_stacks *stacks, const struct pgo_profile *base,
                     const struct pgo_profile *test) {
    *stacks = (struct pgo_stacks){.root.has_samples = true};
    g_autoptr(GHashTable) known = g_hash_table_new(hash_stack, same_stack);
    struct builder builder = {.stacks = stacks, .known = known};
    if (base)
        add_profile(&builder, PGO_BASE, base);
    add_profile(&builder, PGO_TEST, test);

    PGO_SORT(builder.sampled, last_sibling_first);
    PGO_FOREACH (stack, builder.sampled) {
        (*stack)->next_sibling = (*stack)->caller->first_callee;
        (*stack)->caller->first_callee = *stack;
    }
    PGO_FREE(builder.sampled);
}

void pgo_stacks_deinit(struct pgo_stacks *stacks) {
    pgo_arena_deinit(&stacks->arena);
}

const struct pgo_stack *pgo_stack_next(const struct pgo_stack *stack) {
    if (stack->first_callee)
        return stack->first_callee;
    while (stack && !stack->next_sibling)
        stack = stack->caller;
    return stack ? stack->next_sibling : NULL;
}

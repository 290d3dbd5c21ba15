#include "gen/preinliner.h"

#include "profile/algebra.h"

/* llvm-profgen's, in bytes of machine code. */
enum {
    HOTTEST_CALLEE_SIZE = 150000,
    FACTOR_IF_INLINED_BEFORE = 100,
    GROWTH_FACTOR = 12,
    MIN_GROWN_SIZE = 100,
    MAX_GROWN_SIZE = 50000,
};

/* Calls within this share of the samples, in millionths, are as hot as can be. */
enum { HOTTEST_CUTOFF = 100000 };

struct preinliner {
    struct pgo_arena *arena;
    struct pgo_context_node *root;
    const struct pgo_sizes *sizes;
    uint64_t cold_count, hottest_count;
};

/* Moving contexts to their functions */

static void move_samples(const struct preinliner *preinliner, struct pgo_context_node *from,
                         struct pgo_context_node *to) {
    if (from->samples && to->samples) {
        uint32_t attributes = to->samples->attributes;
        pgo_samples_add(preinliner->arena, to->samples, from->samples, 1);
        to->samples->attributes = attributes;
    } else if (from->samples) {
        to->samples = from->samples;
        from->heir = to;
    }
    from->samples = NULL;
}

/* Puts `node`, with all below it, under `parent`. */
static void graft(const struct preinliner *preinliner, struct pgo_context_node *node,
                  struct pgo_context_node *parent, struct pgo_location site) {
    struct pgo_context_node *twin = pgo_context_find(parent, site, node->name);
    if (!twin) {
        pgo_context_attach(preinliner->arena, parent, site, node);
        return;
    }
    move_samples(preinliner, node, twin);
    PGO_FOREACH (child, node->children)
        graft(preinliner, child->node, twin, child->node->site);
}

static void promote_unless_inlined(const struct preinliner *preinliner, struct pgo_context_node *node) {
    while (node->heir)
        node = node->heir;
    if (!node->samples || node->samples->attributes & PGO_SHOULD_BE_INLINED ||
        node->parent == preinliner->root)
        return;
    pgo_context_detach(node);
    graft(preinliner, node, preinliner->root, (struct pgo_location){0});
}

/* Choosing */

struct candidate {
    struct pgo_context_node *node;
    uint64_t calls, size;
    uint32_t serial;
};

/* What is free comes first, as it takes nothing from the budget. */
static int best_first(const void *left, const void *right, G_GNUC_UNUSED void *context) {
    const struct candidate *a = left, *b = right;
    return PGO_COMPARE(a->size > 0, b->size > 0) ?: PGO_COMPARE(b->calls, a->calls) ?:
           PGO_COMPARE(a->size, b->size) ?: PGO_COMPARE(pgo_name_guid(b->node->name), pgo_name_guid(a->node->name)) ?:
           PGO_COMPARE(a->serial, b->serial);
}

static void offer_callees(const struct preinliner *preinliner, const struct pgo_context_node *caller,
                          GSequence *queue, uint32_t *serial) {
    PGO_FOREACH (child, caller->children) {
        uint64_t calls = pgo_context_calls(child->node);
        if (calls <= preinliner->cold_count)
            continue;
        struct candidate candidate = {child->node, calls, pgo_sizes_find(preinliner->sizes, child->node),
                                      ++*serial};
        g_sequence_insert_sorted(queue, g_memdup2(&candidate, sizeof candidate), best_first, NULL);
    }
}

static bool is_worth_inlining(const struct preinliner *preinliner, const struct candidate *candidate) {
    double heat = candidate->calls >= preinliner->hottest_count
                      ? 1
                      : (double)(candidate->calls - preinliner->cold_count) /
                            (double)(preinliner->hottest_count - preinliner->cold_count);
    uint64_t limit = (uint64_t)(HOTTEST_CALLEE_SIZE * heat + 1);
    if (candidate->node->samples->attributes & PGO_WAS_INLINED)
        limit *= FACTOR_IF_INLINED_BEFORE;
    return candidate->size < limit;
}

static void inline_into(const struct preinliner *preinliner, const struct pgo_context_node *function) {
    uint64_t size = pgo_sizes_find(preinliner->sizes, function);
    uint64_t budget = CLAMP(size * GROWTH_FACTOR, MIN_GROWN_SIZE, MAX_GROWN_SIZE);
    g_autoptr(GSequence) queue = g_sequence_new(g_free);
    uint32_t serial = 0;
    offer_callees(preinliner, function, queue, &serial);
    while (size < budget && !g_sequence_is_empty(queue)) {
        GSequenceIter *first = g_sequence_get_begin_iter(queue);
        struct candidate candidate = *(struct candidate *)g_sequence_get(first);
        g_sequence_remove(first);
        if (is_worth_inlining(preinliner, &candidate)) {
            candidate.node->samples->attributes |= PGO_SHOULD_BE_INLINED;
            size += candidate.size;
            offer_callees(preinliner, candidate.node, queue, &serial);
        }
    }
}

void pgo_preinline(struct pgo_profile *profile, struct pgo_context_node *root, pgo_context_nodes nodes,
                   pgo_counted_calls calls, const struct pgo_sizes *sizes,
                   const struct pgo_summary *summary) {
    const struct preinliner preinliner = {&profile->arena, root, sizes, pgo_summary_cold(summary),
                                          pgo_summary_threshold(summary, HOTTEST_CUTOFF)};
    g_autofree pgo_context_nodes *contexts_of = g_new0(pgo_context_nodes, pgo_names_count(profile->names));
    PGO_FOREACH (node, nodes)
        if ((*node)->samples)
            PGO_PUSH(contexts_of[(*node)->name->id], *node);
    PGO_LOCAL(pgo_name_list, order);
    order.at = pgo_callers_first(profile->names, calls, preinliner.cold_count, &order.len);
    PGO_FOREACH (name, order) {
        PGO_FOREACH (context, contexts_of[(*name)->id])
            promote_unless_inlined(&preinliner, *context);
        PGO_FREE(contexts_of[(*name)->id]);
        const struct pgo_context_node *function = pgo_context_find(root, (struct pgo_location){0}, *name);
        if (function && function->samples)
            inline_into(&preinliner, function);
    }
}

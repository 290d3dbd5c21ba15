#include "gen/context_tree.h"

#include "profile/layout.h"

/* Where the child is, or belongs. */
static uint32_t seek(const struct pgo_context_node *parent, struct pgo_location site,
                     const struct pgo_name *name) {
    uint64_t rank = pgo_context_rank(site, name);
    const struct pgo_context_edge *edges = parent->children.at;
    uint32_t index = PGO_PARTITION_POINT(child, parent->children, child->rank < rank);
    while (index < parent->children.len && edges[index].rank == rank &&
           pgo_call_compare(edges[index].node->site, edges[index].node->name, site, name) < 0)
        index++;
    return index;
}

static struct pgo_context_node *child_at(const struct pgo_context_node *parent, uint32_t index,
                                         struct pgo_location site, const struct pgo_name *name) {
    if (index == parent->children.len)
        return NULL;
    struct pgo_context_node *child = parent->children.at[index].node;
    return child->name == name && pgo_location_compare(child->site, site) == 0 ? child : NULL;
}

static void attach_at(struct pgo_arena *arena, struct pgo_context_node *parent, uint32_t index,
                      struct pgo_location site, struct pgo_context_node *node) {
    node->parent = parent;
    node->site = site;
    PGO_INSERT_IN(arena, parent->children, index,
                  (struct pgo_context_edge){pgo_context_rank(site, node->name), node});
}

struct pgo_context_node *pgo_context_find(const struct pgo_context_node *parent, struct pgo_location site,
                                          const struct pgo_name *name) {
    return child_at(parent, seek(parent, site, name), site, name);
}

struct pgo_context_node *pgo_context_child(struct pgo_arena *arena, struct pgo_context_node *parent,
                                           struct pgo_location site, const struct pgo_name *name) {
    uint32_t index = seek(parent, site, name);
    struct pgo_context_node *child = child_at(parent, index, site, name);
    if (!child) {
        child = PGO_ARENA_NEW(arena, struct pgo_context_node);
        child->name = name;
        attach_at(arena, parent, index, site, child);
    }
    return child;
}

void pgo_context_attach(struct pgo_arena *arena, struct pgo_context_node *parent, struct pgo_location site,
                        struct pgo_context_node *node) {
    attach_at(arena, parent, seek(parent, site, node->name), site, node);
}

void pgo_context_detach(struct pgo_context_node *node) {
    PGO_FILTER(child, node->parent->children, child->node != node);
    node->parent = NULL;
}

struct pgo_samples *pgo_context_samples(struct pgo_arena *arena, struct pgo_context_node *node) {
    if (!node->samples) {
        node->samples = PGO_ARENA_NEW(arena, struct pgo_samples);
        node->samples->name = node->name;
    }
    return node->samples;
}

uint64_t pgo_context_entries(const struct pgo_context_node *node) {
    return node->samples->head ?: pgo_samples_entry_estimate(node->samples);
}

uint64_t pgo_context_calls(const struct pgo_context_node *node) {
    if (!node->samples || !node->parent->samples)
        return 0;
    const struct pgo_target *found =
        PGO_FIND(target, node->parent->samples->targets,
                 pgo_call_compare(target->location, target->name, node->site, node->name));
    uint64_t entries = pgo_context_entries(node);
    return found ? MAX(found->count, entries) : entries;
}

pgo_context_nodes pgo_context_list(const struct pgo_context_node *root) {
    pgo_context_nodes nodes = {0};
    PGO_FOREACH (child, root->children)
        PGO_PUSH(nodes, child->node);
    for (uint32_t i = 0; i < nodes.len; i++) {
        const struct pgo_context_node *node = nodes.at[i];
        PGO_FOREACH (child, node->children)
            PGO_PUSH(nodes, child->node);
    }
    return nodes;
}

pgo_counted_calls pgo_context_list_calls(pgo_context_nodes nodes) {
    pgo_counted_calls calls = {0};
    PGO_RESERVE(calls, nodes.len);
    PGO_FOREACH (node, nodes)
        PGO_PUSH(calls,
                 (struct pgo_counted_call){(*node)->parent->name, (*node)->name, pgo_context_calls(*node)});
    return calls;
}

/* `callers` leads to `node`, and has room for any depth. */
static void harvest(const struct pgo_context_node *node, struct pgo_frame *callers, uint32_t depth,
                    struct pgo_profile *profile) {
    if (node->samples)
        pgo_profile_function(profile, (struct pgo_context){callers, depth}, node->name)->samples =
            *node->samples;
    PGO_FOREACH (child, node->children) {
        callers[depth] = (struct pgo_frame){node->name, child->node->site};
        harvest(child->node, callers, depth + 1, profile);
    }
}

void pgo_context_harvest(const struct pgo_context_node *root, struct pgo_profile *profile) {
    struct pgo_frame callers[PGO_MAX_INLINE_DEPTH];
    PGO_FOREACH (child, root->children)
        harvest(child->node, callers, 0, profile);
}

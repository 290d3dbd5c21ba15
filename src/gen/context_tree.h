/* Calling contexts as a tree: each node is a function, as called from one site of its parent. */
#pragma once

#include "cfg/callers_first.h"
#include "profile/profile.h"

struct pgo_context_edge {
    uint64_t rank; /* LLVM's order of siblings, which settles the pre-inliner's ties */
    struct pgo_context_node *node;
};

struct pgo_context_node {
    struct pgo_context_node *parent; /* NULL in the root, whose children are functions without callers */
    const struct pgo_name *name;
    struct pgo_location site;
    PGO_VECTOR(struct pgo_context_edge) children; /* by rank */
    struct pgo_samples *samples;                  /* or NULL; they have no inlinees */
    const void *filled_from; /* only while counting: the code whose probes were last listed */
    uint64_t size;           /* only in a tree of sizes */
    bool has_size;
    struct pgo_context_node *heir; /* only for the pre-inliner: who took the samples over */
};

typedef PGO_VECTOR(struct pgo_context_node *) pgo_context_nodes;

/* NULL if there is none. The root's children are at site 0. */
struct pgo_context_node *pgo_context_find(const struct pgo_context_node *parent, struct pgo_location site,
                                          const struct pgo_name *name);

/* Finds the child, or adds an empty one. */
struct pgo_context_node *pgo_context_child(struct pgo_arena *arena, struct pgo_context_node *parent,
                                           struct pgo_location site, const struct pgo_name *name);

/* The node has no parent, and the new one has no such child. */
void pgo_context_attach(struct pgo_arena *arena, struct pgo_context_node *parent, struct pgo_location site,
                        struct pgo_context_node *node);
void pgo_context_detach(struct pgo_context_node *node);

/* Adds blank ones if there are none. */
struct pgo_samples *pgo_context_samples(struct pgo_arena *arena, struct pgo_context_node *node);

/* How often the function was entered in this context. It has samples. */
uint64_t pgo_context_entries(const struct pgo_context_node *node);

/* How often its parent called it, by the word of whichever says more; 0 unless both have samples. */
uint64_t pgo_context_calls(const struct pgo_context_node *node);

/* All below the root, breadth first. The caller frees the vector. */
pgo_context_nodes pgo_context_list(const struct pgo_context_node *root);

/* A call for each node. The caller frees the vector. */
pgo_counted_calls pgo_context_list_calls(pgo_context_nodes nodes);

/* Adds a function for each node with samples, which live in the profile's arena. */
void pgo_context_harvest(const struct pgo_context_node *root, struct pgo_profile *profile);

#include "cfg/structure.h"

/* A depth-first search from the entry, which numbers the blocks in the order that it meets them. */
struct search {
    uint32_t reached;
    uint32_t *numbers; /* by block; PGO_NO_BLOCK if not reached */
    struct visit {
        uint32_t block;
        uint32_t parent;   /* its number */
        uint32_t end;      /* the first number after those of its descendants */
        uint32_t finished; /* how many blocks the search left before it */
        uint32_t edges_taken;
    } *visits; /* by number */
};

static void search_init(struct search *search, const struct pgo_cfg *cfg) {
    uint32_t *numbers = pgo_no_indices(cfg->block_count);
    struct visit *visits = g_new(struct visit, cfg->block_count);
    uint32_t reached = 1, finished = 0;
    numbers[0] = 0;
    visits[0] = (struct visit){.parent = PGO_NO_BLOCK};
    for (uint32_t current = 0; current != PGO_NO_BLOCK;) {
        struct visit *visit = &visits[current];
        struct pgo_blocks successors = pgo_neighbours(cfg->successors, visit->block);
        if (visit->edges_taken == successors.len) {
            visit->end = reached;
            visit->finished = finished++;
            current = visit->parent;
            continue;
        }
        uint32_t next = successors.at[visit->edges_taken++];
        if (numbers[next] == PGO_NO_BLOCK) {
            visits[reached] = (struct visit){.block = next, .parent = current};
            current = numbers[next] = reached++;
        }
    }
    *search = (struct search){reached, numbers, visits};
}

static void search_deinit(struct search *search) {
    g_free(search->numbers);
    g_free(search->visits);
}

uint32_t *pgo_cfg_preorder_numbers(const struct pgo_cfg *cfg) {
    PGO_GUARD(search_deinit) struct search search;
    search_init(&search, cfg);
    return g_steal_pointer(&search.numbers);
}

bool *pgo_cfg_reached(const struct pgo_cfg *cfg) {
    g_autofree uint32_t *numbers = pgo_cfg_preorder_numbers(cfg);
    bool *is_reached = g_new(bool, cfg->block_count);
    for (uint32_t block = 0; block < cfg->block_count; block++)
        is_reached[block] = numbers[block] != PGO_NO_BLOCK;
    return is_reached;
}

uint32_t *pgo_cfg_reverse_postorder(const struct pgo_cfg *cfg, uint32_t *count) {
    PGO_GUARD(search_deinit) struct search search;
    search_init(&search, cfg);
    uint32_t *order = g_new(uint32_t, cfg->block_count);
    for (uint32_t number = 0; number < search.reached; number++)
        order[search.reached - 1 - search.visits[number].finished] = search.visits[number].block;
    *count = search.reached;
    return order;
}

/* Sharir, "A strong-connectivity algorithm and its applications in data flow analysis" (1981). */
uint32_t *pgo_cfg_components(const struct pgo_cfg *cfg) {
    uint32_t count;
    g_autofree uint32_t *order = pgo_cfg_reverse_postorder(cfg, &count);
    g_autofree bool *is_waiting = pgo_cfg_reached(cfg);
    uint32_t *components = pgo_no_indices(cfg->block_count);
    PGO_LOCAL_VECTOR(uint32_t, pending);
    for (uint32_t rank = 0; rank < count; rank++) {
        PGO_PUSH(pending, order[rank]);
        while (pending.len) {
            uint32_t block = pending.at[--pending.len];
            if (!is_waiting[block])
                continue;
            is_waiting[block] = false;
            components[block] = rank;
            struct pgo_blocks predecessors = pgo_neighbours(cfg->predecessors, block);
            PGO_FOREACH (before, predecessors)
                PGO_PUSH(pending, *before);
        }
    }
    return components;
}

/* Lengauer and Tarjan, "A fast algorithm for finding dominators in a flowgraph" (1979), in its simple form.
 * Vertices are indexed by, and refer to each other by, their numbers in the search. */
struct vertex {
    uint32_t semidominator, dominator;
    uint32_t ancestor; /* in the forest of finished vertices; a root is its own */
    uint32_t best;     /* has the least semidominator from here up to, but not including, `ancestor` */
    uint32_t first_waiting, next_waiting; /* the list of those whose semidominator this is */
};

/* The vertex with the least semidominator on the way up to the root. Halves that path. */
static uint32_t best_above(struct vertex *vertices, uint32_t start) {
    uint32_t best = start;
    for (uint32_t at = start; vertices[at].ancestor != at; at = vertices[at].ancestor) {
        struct vertex *vertex = &vertices[at];
        const struct vertex *ancestor = &vertices[vertex->ancestor];
        if (ancestor->ancestor != vertex->ancestor) {
            if (vertices[ancestor->best].semidominator < vertices[vertex->best].semidominator)
                vertex->best = ancestor->best;
            vertex->ancestor = ancestor->ancestor;
        }
        if (vertices[vertex->best].semidominator < vertices[best].semidominator)
            best = vertex->best;
    }
    return best;
}

static void finish_vertex(const struct pgo_cfg *cfg, const struct search *search, struct vertex *vertices,
                          uint32_t number) {
    struct vertex *vertex = &vertices[number];
    struct pgo_blocks predecessors = pgo_neighbours(cfg->predecessors, search->visits[number].block);
    for (uint32_t i = 0; i < predecessors.len; i++) {
        uint32_t predecessor = search->numbers[predecessors.at[i]];
        if (predecessor == PGO_NO_BLOCK)
            continue;
        uint32_t candidate = vertices[best_above(vertices, predecessor)].semidominator;
        vertex->semidominator = MIN(vertex->semidominator, candidate);
    }
    vertex->next_waiting = vertices[vertex->semidominator].first_waiting;
    vertices[vertex->semidominator].first_waiting = number;

    uint32_t parent = vertex->ancestor = search->visits[number].parent;
    for (uint32_t at = vertices[parent].first_waiting; at != PGO_NO_BLOCK; at = vertices[at].next_waiting) {
        uint32_t best = best_above(vertices, at);
        vertices[at].dominator = vertices[best].semidominator < parent ? best : parent;
    }
    vertices[parent].first_waiting = PGO_NO_BLOCK;
}

uint32_t *pgo_cfg_dominators(const struct pgo_cfg *cfg) {
    PGO_GUARD(search_deinit) struct search search;
    search_init(&search, cfg);
    g_autofree struct vertex *vertices = g_new(struct vertex, search.reached);
    for (uint32_t i = 0; i < search.reached; i++)
        vertices[i] =
            (struct vertex){.semidominator = i, .ancestor = i, .best = i, .first_waiting = PGO_NO_BLOCK};
    for (uint32_t number = search.reached - 1; number > 0; number--)
        finish_vertex(cfg, &search, vertices, number);

    uint32_t *dominators = pgo_no_indices(cfg->block_count);
    for (uint32_t number = 1; number < search.reached; number++) {
        struct vertex *vertex = &vertices[number];
        if (vertex->dominator != vertex->semidominator)
            vertex->dominator = vertices[vertex->dominator].dominator;
        dominators[search.visits[number].block] = search.visits[vertex->dominator].block;
    }
    return dominators;
}

uint32_t *pgo_cfg_post_dominators(const struct pgo_cfg *cfg) {
    /* The blocks move up by one, to make room for an entry that leads to every exit. */
    PGO_LOCAL(pgo_edges, edges);
    PGO_RESERVE(edges, (size_t)cfg->successors.firsts[cfg->block_count] + cfg->block_count);
    for (uint32_t block = 0; block < cfg->block_count; block++) {
        struct pgo_blocks successors = pgo_neighbours(cfg->successors, block);
        if (!successors.len)
            PGO_PUSH(edges, (struct pgo_edge){0, block + 1});
        for (uint32_t i = 0; i < successors.len; i++)
            PGO_PUSH(edges, (struct pgo_edge){successors.at[i] + 1, block + 1});
    }
    PGO_GUARD(pgo_cfg_deinit) struct pgo_cfg reversed;
    pgo_cfg_init(&reversed, cfg->block_count + 1, edges);

    uint32_t *dominators = pgo_cfg_dominators(&reversed);
    for (uint32_t block = 0; block < cfg->block_count; block++) {
        uint32_t moved = dominators[block + 1];
        dominators[block] = moved == 0 || moved == PGO_NO_BLOCK ? PGO_NO_BLOCK : moved - 1;
    }
    return dominators;
}

static void search_dominator_tree(struct search *search, uint32_t block_count, const uint32_t *dominators) {
    PGO_LOCAL(pgo_edges, edges);
    PGO_RESERVE(edges, block_count);
    for (uint32_t block = 0; block < block_count; block++)
        if (dominators[block] != PGO_NO_BLOCK)
            PGO_PUSH(edges, (struct pgo_edge){dominators[block], block});
    PGO_GUARD(pgo_cfg_deinit) struct pgo_cfg tree;
    pgo_cfg_init(&tree, block_count, edges);
    search_init(search, &tree);
}

/* Loops are found from the inside out, and each then collapses into its header, so that an edge is followed
 * once however deep it lies (Tarjan, "Testing flow graph reducibility", 1974). */
struct nest {
    const struct pgo_cfg *cfg;
    struct search tree; /* of dominators */
    uint32_t *collapsed_into;
    PGO_VECTOR(uint32_t) pending;
};

/* Queues the predecessors of `block` that `header` dominates. */
static void queue_predecessors(struct nest *nest, uint32_t block, uint32_t header) {
    uint32_t first = nest->tree.numbers[header], end = nest->tree.visits[first].end;
    struct pgo_blocks predecessors = pgo_neighbours(nest->cfg->predecessors, block);
    for (uint32_t i = 0; i < predecessors.len; i++) {
        uint32_t number = nest->tree.numbers[predecessors.at[i]];
        if (number >= first && number < end)
            PGO_PUSH(nest->pending, predecessors.at[i]);
    }
}

/* Makes each loop that lies too deep a part of the loop around it. The tree has headers before members. */
static void bound_depth(struct pgo_loops *loops, const struct nest *nest) {
    g_autofree uint8_t *depths = g_new(uint8_t, nest->cfg->block_count);
    for (uint32_t number = 0; number < nest->tree.reached; number++) {
        uint32_t block = nest->tree.visits[number].block;
        uint32_t header = loops->headers[block], parent = loops->parents[block];
        if (header == block) {
            depths[block] = parent == PGO_NO_BLOCK ? 1 : MIN(depths[parent], PGO_MAX_LOOP_DEPTH) + 1;
            if (depths[block] > PGO_MAX_LOOP_DEPTH)
                loops->headers[block] = loops->headers[parent];
        } else if (header != PGO_NO_BLOCK) {
            loops->headers[block] = loops->headers[header];
        }
    }
}

/* If so, no path comes back to a block. Compilers mostly lay out code without loops that way. */
static bool only_goes_forward(const struct pgo_cfg *cfg) {
    for (uint32_t block = 0; block < cfg->block_count; block++) {
        struct pgo_blocks successors = pgo_neighbours(cfg->successors, block);
        PGO_FOREACH (next, successors)
            if (*next <= block)
                return false;
    }
    return true;
}

static struct pgo_loops find_loops(const struct pgo_cfg *cfg, const uint32_t *dominators, bool is_bounded) {
    uint32_t *headers = pgo_no_indices(cfg->block_count), *parents = pgo_no_indices(cfg->block_count);
    struct pgo_loops loops = {headers, parents};
    if (only_goes_forward(cfg))
        return loops;
    struct nest nest = {.cfg = cfg, .collapsed_into = g_new(uint32_t, cfg->block_count)};
    search_dominator_tree(&nest.tree, cfg->block_count, dominators);
    for (uint32_t block = 0; block < cfg->block_count; block++)
        nest.collapsed_into[block] = block;

    for (uint32_t number = nest.tree.reached; number--;) {
        uint32_t header = nest.tree.visits[number].block;
        queue_predecessors(&nest, header, header);
        while (nest.pending.len) {
            uint32_t member = pgo_find_leader(nest.collapsed_into, nest.pending.at[--nest.pending.len]);
            if (headers[member] == PGO_NO_BLOCK)
                headers[member] = header;
            if (member != header) {
                nest.collapsed_into[member] = parents[member] = header;
                queue_predecessors(&nest, member, header);
            }
        }
    }
    if (is_bounded)
        bound_depth(&loops, &nest);
    search_deinit(&nest.tree);
    g_free(nest.collapsed_into);
    PGO_FREE(nest.pending);
    return loops;
}

void pgo_loops_init(struct pgo_loops *loops, const struct pgo_cfg *cfg, const uint32_t *dominators) {
    *loops = find_loops(cfg, dominators, true);
}

void pgo_loops_deinit(struct pgo_loops *loops) {
    g_free(loops->headers);
    g_free(loops->parents);
}

uint32_t *pgo_cfg_loop_headers(const struct pgo_cfg *cfg, const uint32_t *dominators) {
    PGO_GUARD(pgo_loops_deinit) struct pgo_loops loops = find_loops(cfg, dominators, false);
    return g_steal_pointer(&loops.headers);
}

bool pgo_loop_contains(const struct pgo_loops *loops, uint32_t header, uint32_t block) {
    uint32_t loop = loops->headers[block];
    while (loop != header && loop != PGO_NO_BLOCK)
        loop = loops->parents[loop];
    return loop == header;
}

void pgo_forest_init(struct pgo_forest *forest, uint32_t block_count, const uint32_t *parents) {
    /* The blocks move up by one, to make room for a parent of the roots. */
    g_autofree uint32_t *moved = pgo_no_indices(block_count + 1);
    for (uint32_t block = 0; block < block_count; block++)
        moved[block + 1] = parents[block] + 1;
    PGO_GUARD(search_deinit) struct search search;
    search_dominator_tree(&search, block_count + 1, moved);
    *forest = (struct pgo_forest){g_new(uint32_t, block_count), g_new(uint32_t, block_count)};
    for (uint32_t block = 0; block < block_count; block++) {
        forest->firsts[block] = search.numbers[block + 1];
        forest->ends[block] = search.visits[forest->firsts[block]].end;
    }
}

void pgo_forest_deinit(struct pgo_forest *forest) {
    g_free(forest->firsts);
    g_free(forest->ends);
}

#include "gen/sizes.h"

#include "profile/discriminator.h"

enum scope_kind { OF_PROBES, OF_DWARF };

static struct pgo_location call_site_of(const struct pgo_binary *binary, const struct pgo_scope *scope,
                                        const struct pgo_scope *caller, enum scope_kind kind) {
    if (kind == OF_PROBES)
        return (struct pgo_location){scope->call_line, 0};
    if (binary->has_probes)
        return (struct pgo_location){pgo_discriminator_probe_index(scope->call_discriminator), 0};
    return pgo_line_location(scope->call_line, caller->first_line, scope->call_discriminator,
                             binary->elf.is_flow_sensitive);
}

/* `nodes` has an item for each scope of the listing. */
static struct pgo_context_node *node_of(struct pgo_sizes *sizes, const struct pgo_binary *binary,
                                        const struct pgo_scope *scope, enum scope_kind kind,
                                        struct pgo_context_node **nodes) {
    struct pgo_context_node **known = &nodes[scope->id];
    if (*known)
        return *known;
    struct pgo_context_node **function = &sizes->functions.at[scope->name->id];
    *function =
        *function ?: pgo_context_child(&sizes->arena, &sizes->root, (struct pgo_location){0}, scope->name);
    struct pgo_context_node *node = *function;
    for (const struct pgo_scope *outer; (outer = scope->caller ?: scope->host); scope = outer)
        node = pgo_context_child(&sizes->arena, node, call_site_of(binary, scope, outer, kind), outer->name);
    node->has_size = true;
    return *known = node;
}

static void add_listing(struct pgo_sizes *sizes, const struct pgo_binary *binary,
                        const struct pgo_listing *listing) {
    g_autofree struct pgo_context_node **nodes = g_new0(struct pgo_context_node *, listing->scope_count);
    g_autofree struct pgo_context_node **probed =
        g_new0(struct pgo_context_node *, listing->instructions.len);
    /* An inlinee that has probes but no instructions was optimised away, and costs nothing. */
    PGO_FOREACH (probe, listing->probes)
        probed[probe->instruction] = node_of(sizes, binary, probe->scope, OF_PROBES, nodes);
    struct pgo_context_node *last_probed = NULL;
    for (uint32_t i = 0; i < listing->instructions.len; i++) {
        const struct pgo_instruction *instruction = &listing->instructions.at[i];
        last_probed = probed[i] ?: last_probed;
        struct pgo_context_node *node =
            instruction->scope ? node_of(sizes, binary, instruction->scope, OF_DWARF, nodes) : last_probed;
        if (node)
            node->size += instruction->size;
    }
}

void pgo_sizes_init(struct pgo_sizes *sizes, const struct pgo_code *code) {
    *sizes = (struct pgo_sizes){.functions.len = pgo_names_count(code->binary->names)};
    sizes->functions.at = PGO_ARENA_ZEROS(&sizes->arena, struct pgo_context_node *, sizes->functions.len);
    for (uint32_t i = 0; i < code->binary->extents.len; i++)
        if (code->listings[i].instructions.len)
            add_listing(sizes, code->binary, &code->listings[i]);
}

void pgo_sizes_deinit(struct pgo_sizes *sizes) {
    pgo_arena_deinit(&sizes->arena);
}

static const struct pgo_context_node *find(const struct pgo_sizes *sizes,
                                           const struct pgo_context_node *parent, struct pgo_location site,
                                           const struct pgo_name *name) {
    if (parent != &sizes->root)
        return pgo_context_find(parent, site, name);
    return name->id < sizes->functions.len ? sizes->functions.at[name->id] : NULL;
}

uint64_t pgo_sizes_find(const struct pgo_sizes *sizes, const struct pgo_context_node *context) {
    const struct pgo_context_node *match = &sizes->root, *sized = NULL;
    for (struct pgo_location site = {0}; context->parent; site = context->site, context = context->parent) {
        const struct pgo_context_node *longer = find(sizes, match, site, context->name);
        if (!longer)
            break;
        match = longer;
        sized = match->has_size ? match : sized;
    }
    /* Or else that of any copy that shares as many callers. */
    while (!sized && match->children.len) {
        match = match->children.at[0].node;
        sized = match->has_size ? match : NULL;
    }
    return sized ? sized->size : 0;
}

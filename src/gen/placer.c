#include "gen/placer.h"

#include "gen/attribute.h"
#include "gen/tail_calls.h"

struct known_scope {
    uint32_t label;      /* of the frame that it was inlined at, plus 1, once that is known */
    uint32_t base, path; /* once it is: the last path that its inliners were appended to, and the result */
    uint32_t context;
    struct pgo_context_node *node; /* in that context, or NULL */
};

/* A context's innermost call, and the frames up to and with it. */
struct known_context {
    struct pgo_spot call;
    uint32_t path;
};

struct labelled_frame {
    struct pgo_frame frame;
    uint32_t label;
};

struct pgo_placer {
    const struct pgo_execution *execution;
    struct pgo_probe_index *probes;
    struct pgo_profile *profile;
    struct pgo_context_node *root;
    uint32_t max_depth;
    struct pgo_tail_calls *tail_calls; /* only with probes */
    struct known_scope **scopes;       /* for each listing: those of its scopes, or NULL */
    struct known_context *contexts;
    struct pgo_paths paths; /* their labels number the frames */
    PGO_VECTOR(struct pgo_frame) frames;
    GHashTable *labels;
    PGO_VECTOR(struct pgo_context_node *) callers; /* for each path: the node of its last frame, or NULL */
    struct pgo_arena arena;
};

static struct known_scope *know(struct pgo_placer *placer, const struct pgo_listing *listing) {
    struct known_scope **known = &placer->scopes[listing - placer->execution->code->listings];
    return *known = *known ?: PGO_ARENA_ZEROS(&placer->arena, struct known_scope, listing->scope_count);
}

/* Paths */

static guint hash_frame(const void *key) {
    const struct pgo_frame *frame = key;
    return frame->caller->hash + 31 * frame->call_site.line_offset + 1021 * frame->call_site.discriminator;
}

static gboolean frames_are_equal(const void *left, const void *right) {
    const struct pgo_frame *a = left, *b = right;
    return a->caller == b->caller && pgo_location_compare(a->call_site, b->call_site) == 0;
}

static uint32_t label_of(struct pgo_placer *placer, const struct pgo_scope *caller, uint32_t line,
                         uint32_t discriminator) {
    struct pgo_frame frame = {caller->name,
                              pgo_locate(&placer->profile->traits, caller, line, discriminator)};
    struct labelled_frame *known = g_hash_table_lookup(placer->labels, &frame);
    if (!known) {
        known = PGO_ARENA_NEW(&placer->arena, struct labelled_frame);
        *known = (struct labelled_frame){frame, placer->frames.len};
        PGO_PUSH(placer->frames, frame);
        g_hash_table_add(placer->labels, known);
    }
    return known->label;
}

/* The compiler cannot follow a context through a call that it has no name for, so one begins after it. */
static uint32_t append_inliners(struct pgo_placer *placer, uint32_t path, struct known_scope *known,
                                const struct pgo_scope *scope) {
    if (!scope->caller)
        return scope->host ? 0 : path;
    struct known_scope *own = &known[scope->id];
    if (own->label && own->base == path)
        return own->path;
    own->label =
        own->label ?: 1 + label_of(placer, scope->caller, scope->call_line, scope->call_discriminator);
    own->base = path;
    return own->path = pgo_paths_extend(&placer->paths, append_inliners(placer, path, known, scope->caller),
                                        own->label - 1);
}

static uint32_t append_call(struct pgo_placer *placer, uint32_t path, struct pgo_spot call) {
    if (!call.listing)
        return 0;
    const struct pgo_instruction *instruction = &call.listing->instructions.at[call.index];
    const struct pgo_indexed_probe *probe = pgo_probe_of_call(placer->probes, call);
    const struct pgo_scope *scope = probe ? probe->scope : instruction->scope;
    if (placer->profile->traits.probes ? !probe : !scope)
        return 0;
    uint32_t label = probe ? label_of(placer, scope, probe->location.line_offset, 0)
                           : label_of(placer, scope, instruction->line, instruction->discriminator);
    return pgo_paths_extend(&placer->paths, append_inliners(placer, path, know(placer, call.listing), scope),
                            label);
}

/* The frames that lead into `listing`. */
static uint32_t path_into(struct pgo_placer *placer, uint32_t context, const struct pgo_listing *listing) {
    struct known_context known = placer->contexts[context];
    if (!placer->tail_calls || !known.call.listing || !listing)
        return known.path;
    pgo_spots jumps = pgo_tail_calls_between(placer->tail_calls, known.call, listing);
    PGO_FOREACH (jump, jumps)
        known.path = append_call(placer, known.path, *jump);
    return known.path;
}

static struct pgo_spot call_before(const struct pgo_execution *execution, uint32_t return_offset) {
    struct pgo_place place = pgo_place_of_call(execution->code->binary, return_offset);
    const struct pgo_listing *listing = place.extent ? pgo_code_listing(execution->code, place.extent) : NULL;
    uint32_t next = listing ? pgo_listing_seek(listing, place.vaddr + 1) : 0;
    if (next == 0)
        return (struct pgo_spot){0};
    const struct pgo_instruction *call = &listing->instructions.at[next - 1];
    bool fits =
        call->flow == PGO_FLOW_CALL && place.extent->start + call->offset + call->size == place.vaddr + 1;
    return (struct pgo_spot){fits ? listing : NULL, next - 1};
}

/* Nodes */

static struct pgo_context_node *callee_node(struct pgo_placer *placer, uint32_t path,
                                            const struct pgo_name *name) {
    if (path == 0)
        return pgo_context_child(&placer->profile->arena, placer->root, (struct pgo_location){0}, name);
    struct pgo_path last = pgo_path_at(placer->paths.list, path);
    struct pgo_frame frame = placer->frames.at[last.label];
    if (!placer->callers.at[path])
        placer->callers.at[path] = callee_node(placer, last.parent, frame.caller);
    return pgo_context_child(&placer->profile->arena, placer->callers.at[path], frame.call_site, name);
}

struct pgo_context_node *pgo_placer_node(struct pgo_placer *placer, uint32_t context,
                                         const struct pgo_listing *listing, const struct pgo_scope *scope) {
    struct known_scope *scopes = know(placer, listing), *known = &scopes[scope->id];
    if (known->node && known->context == context)
        return known->node;
    uint32_t path = append_inliners(placer, path_into(placer, context, listing), scopes, scope);
    path = pgo_paths_fold(&placer->paths, path, placer->max_depth);
    while (placer->callers.len <= path)
        PGO_PUSH(placer->callers, NULL);
    known->context = context;
    known->node = callee_node(placer, path, scope->name);
    struct pgo_samples *samples = pgo_context_samples(&placer->profile->arena, known->node);
    samples->checksum = scope->checksum;
    samples->attributes |= scope->caller || scope->host ? PGO_WAS_INLINED : 0;
    return known->node;
}

struct pgo_placer *pgo_placer_create(const struct pgo_execution *execution, struct pgo_probe_index *probes,
                                     const struct pgo_contexts *contexts, uint32_t max_depth,
                                     struct pgo_profile *profile, struct pgo_context_node *root) {
    struct pgo_placer *placer = g_new(struct pgo_placer, 1);
    *placer = (struct pgo_placer){
        execution,
        probes,
        profile,
        root,
        max_depth,
        .tail_calls = profile->traits.probes ? pgo_tail_calls_create(execution, contexts->branches) : NULL,
        .scopes = g_new0(struct known_scope *, execution->code->binary->extents.len),
        .contexts = g_new0(struct known_context, contexts->stacks.len + 1),
        .labels = g_hash_table_new(hash_frame, frames_are_equal),
    };
    for (uint32_t id = 1; id <= contexts->stacks.len; id++) {
        struct pgo_path stack = pgo_path_at(contexts->stacks, id);
        struct pgo_spot call = call_before(execution, stack.label);
        placer->contexts[id] = (struct known_context){
            call, append_call(placer, path_into(placer, stack.parent, call.listing), call)};
    }
    return placer;
}

void pgo_placer_destroy(struct pgo_placer *placer) {
    if (!placer)
        return;
    pgo_tail_calls_destroy(placer->tail_calls);
    g_free(placer->scopes);
    g_free(placer->contexts);
    pgo_paths_deinit(&placer->paths);
    PGO_FREE(placer->frames);
    g_hash_table_unref(placer->labels);
    PGO_FREE(placer->callers);
    pgo_arena_deinit(&placer->arena);
    g_free(placer);
}

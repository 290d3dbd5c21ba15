#include "gen/gcc.h"

#include "format/format.h"
#include "gen/gcc_inlining.h"
#include "gen/gcc_lines.h"
#include "profile/algebra.h"
#include "profile/tags.h"

/* The release */

static const struct pgo_extent *extent_at_offset(const struct pgo_binary *binary, uint32_t file_offset) {
    const struct pgo_region *segment = pgo_elf_segment_at_offset(&binary->elf, file_offset);
    return segment ? pgo_binary_extent_at(binary, segment->vaddr + (file_offset - segment->file_offset))
                   : NULL;
}

struct pgo_error *pgo_gcc_release(const struct pgo_binary *binary, const struct pgo_counts *counts,
                                  unsigned *ret) {
    g_autofree uint64_t *weights = g_new0(uint64_t, binary->extents.len);
    PGO_FOREACH (trace, counts->traces) {
        const struct pgo_extent *extent = extent_at_offset(binary, trace->to);
        if (extent)
            pgo_accumulate(&weights[extent - binary->extents.at], trace->count);
    }
    return pgo_binary_gcc_release(binary, weights, ret);
}

/* Attribution */

typedef PGO_VECTOR(const struct pgo_call *) call_list;

/* The work on one listing. Its samples are made in `scratch`, and then added to the profile. */
struct body {
    struct pgo_profile *profile;
    unsigned release;
    const struct pgo_listing *listing;
    struct pgo_arena scratch;
    GHashTable *qualified_names; /* by the scope's origin */
    struct copy *copies;         /* by scope */
    PGO_VECTOR(struct pgo_samples *) roots;
};

struct copy {
    struct pgo_samples *samples;
    uint64_t entries;
    bool has_entries;
    /* It is only the head of a function that was split. The counts of the rest are in the function's own
     * profile, so these belong there too. */
    bool calls_own_part;
};

static const struct pgo_name *name_of(const struct body *body, const struct pgo_scope *scope) {
    const struct pgo_name *name = pgo_name_qualify(body->profile->names, scope->name, scope->file);
    if (scope->file && g_hash_table_add(body->qualified_names, (void *)name))
        PGO_PUSH(body->profile->tags, (struct pgo_tag){name, .file = scope->file});
    return name;
}

static struct pgo_location call_site_of(const struct body *body, const struct pgo_scope *scope) {
    return pgo_gcc_location(body->release, scope->caller, scope->call_line, scope->call_discriminator);
}

static struct pgo_samples *samples_of(struct body *body, const struct pgo_scope *scope) {
    struct copy *copy = &body->copies[scope->id];
    if (copy->samples)
        return copy->samples;
    if (scope->caller && !copy->calls_own_part) {
        copy->samples = pgo_samples_inlinee(&body->scratch, samples_of(body, scope->caller),
                                            call_site_of(body, scope), name_of(body, scope));
    } else {
        copy->samples = PGO_ARENA_NEW(&body->scratch, struct pgo_samples);
        copy->samples->name = name_of(body, scope);
        PGO_PUSH_IN(&body->scratch, body->roots, copy->samples);
    }
    return copy->samples;
}

/* Two calls of one function may share a location. GCC then gives each the same counts, so they are no sum. */
static void add_lines(struct body *body, const uint64_t *counts) {
    PGO_LOCAL(pgo_gcc_lines, lines);
    lines = pgo_gcc_count_lines(body->listing, counts, body->release);
    PGO_FOREACH (counted, lines) {
        /* A part's declaration stands for its prologue, not for an entry into the function. */
        if (!counted->scope->caller && !body->listing->extent->is_entry && counted->location.line_offset == 0)
            continue;
        struct pgo_line *line =
            pgo_samples_line(&body->scratch, samples_of(body, counted->scope), counted->location);
        line->count = MAX(line->count, counted->count);
        struct copy *copy = &body->copies[counted->scope->id];
        copy->entries = copy->has_entries ? copy->entries : counted->count;
        copy->has_entries = true;
    }
}

/* Should GCC not inline a call again, it needs a count for the call. Callees come after their callers. */
static void add_inlined_calls(struct body *body) {
    for (uint32_t i = body->listing->scopes.len; i-- > 1;) {
        const struct pgo_scope *scope = body->listing->scopes.at[i];
        const struct copy *copy = &body->copies[i];
        if (!copy->samples)
            continue;
        copy->samples->head = MAX(copy->samples->head, copy->entries);
        struct copy *caller = &body->copies[scope->caller->id];
        if (!caller->has_entries)
            caller->entries = MAX(caller->entries, copy->entries);
        struct pgo_samples *samples = samples_of(body, scope->caller);
        uint32_t line_count = samples->lines.len;
        struct pgo_line *line = pgo_samples_line(&body->scratch, samples, call_site_of(body, scope));
        if (samples->lines.len > line_count)
            line->count = copy->entries;
        if (copy->calls_own_part && copy->entries)
            pgo_samples_target(&body->scratch, samples, line->location, copy->samples->name)->count +=
                copy->entries;
    }
}

static void find_split_heads(const struct body *body, call_list calls) {
    PGO_FOREACH (call, calls) {
        const struct pgo_scope *scope = body->listing->instructions.at[(*call)->instruction].scope;
        const struct pgo_extent *callee = (*call)->callee->extent;
        if (scope && !callee->is_entry && callee->function == scope->name &&
            callee->die.offset != body->listing->extent->die.offset)
            body->copies[scope->id].calls_own_part = true;
    }
}

/* A jump back to its own start is a loop. */
static bool is_entry(const struct pgo_call *call) {
    return call->callee->extent->is_entry && call->callee->scopes.len &&
           (call->caller != call->callee ||
            call->caller->instructions.at[call->instruction].flow == PGO_FLOW_CALL);
}

/* GCC takes any target at the location of an indirect call for one of that call. */
static void add_targets(struct body *body, call_list calls) {
    g_autoptr(GHashTable) indirect = g_hash_table_new(NULL, NULL);
    for (int is_direct = 0; is_direct <= 1; is_direct++) {
        PGO_FOREACH (call, calls) {
            const struct pgo_instruction *at = &body->listing->instructions.at[(*call)->instruction];
            if (at->is_direct != is_direct || !at->scope || !is_entry(*call))
                continue;
            struct pgo_location location =
                pgo_gcc_location(body->release, at->scope, at->line, at->discriminator);
            void *place = GSIZE_TO_POINTER((uint64_t)at->scope->id << 32 | location.line_offset << 16 |
                                           location.discriminator);
            if (!is_direct)
                g_hash_table_add(indirect, place);
            else if (g_hash_table_contains(indirect, place))
                continue;
            const struct pgo_name *callee = name_of(body, (*call)->callee->scopes.at[0]);
            pgo_accumulate(
                &pgo_samples_target(&body->scratch, samples_of(body, at->scope), location, callee)->count,
                (*call)->count);
        }
    }
}

static void add_listing(struct body *body, const uint64_t *counts, call_list calls, uint64_t entries) {
    size_t size = body->listing->scopes.len * sizeof *body->copies;
    pgo_arena_reset(&body->scratch);
    body->copies = memset(pgo_arena_alloc(&body->scratch, size), 0, size);
    memset(&body->roots, 0, sizeof body->roots);
    find_split_heads(body, calls);
    add_lines(body, counts);
    add_inlined_calls(body);
    add_targets(body, calls);
    /* Timer samples show no calls. */
    if (body->listing->extent->is_entry)
        samples_of(body, body->listing->scopes.at[0])->head = entries ?: counts[0];
    PGO_FOREACH (root, body->roots)
        pgo_samples_add(&body->profile->arena,
                        &pgo_profile_function(body->profile, (struct pgo_context){0}, (*root)->name)->samples,
                        *root, 1);
}

static void add_listings(struct body *body, const struct pgo_execution *execution) {
    const struct pgo_listing *listings = execution->code->listings;
    uint32_t count = execution->code->binary->extents.len;
    PGO_GUARD(pgo_arena_deinit) struct pgo_arena arena = {0};
    g_autofree call_list *calls_from = g_new0(call_list, count);
    g_autofree uint64_t *entries = g_new0(uint64_t, count);
    PGO_FOREACH (call, execution->calls) {
        if (call->caller)
            PGO_PUSH_IN(&arena, calls_from[call->caller - listings], call);
        if (is_entry(call))
            pgo_accumulate(&entries[call->callee - listings], call->count);
    }
    for (uint32_t i = 0; i < count; i++) {
        body->listing = &listings[i];
        if (execution->has_run[i] && listings[i].scopes.len && listings[i].instructions.len)
            add_listing(body, &execution->counts[execution->firsts[i]], calls_from[i], entries[i]);
    }
}

struct pgo_error *pgo_gcc_attribute(struct pgo_binary *binary, const struct pgo_execution *execution,
                                    unsigned release, const struct pgo_parallel *parallel,
                                    struct pgo_profile *profile) {
    PGO_GUARD(pgo_gcc_view_deinit) struct pgo_gcc_view view;
    PGO_TRY(pgo_gcc_view_init(&view, binary, release));
    PGO_TRY(pgo_gcc_view_apply(&view, execution->code, parallel));
    profile->traits.afdo_version = pgo_afdo_version_for(release);
    g_autoptr(GHashTable) qualified_names = g_hash_table_new(NULL, NULL);
    struct body body = {.profile = profile, .release = release, .qualified_names = qualified_names};
    add_listings(&body, execution);
    pgo_arena_deinit(&body.scratch);
    return NULL;
}

/* The finish */

/* As GCC computes it. The file has no place for the entries of inlinees. */
static uint64_t add_up(struct pgo_samples *samples) {
    samples->total = 0;
    PGO_FOREACH (line, samples->lines)
        pgo_accumulate(&samples->total, line->count);
    PGO_FOREACH (inlinee, samples->inlinees)
        pgo_accumulate(&samples->total, add_up(*inlinee));
    return samples->total;
}

static bool has_run(struct pgo_function *function, G_GNUC_UNUSED void *context) {
    return add_up(&function->samples) > 0;
}

void pgo_gcc_finish(struct pgo_profile *profile, unsigned release) {
    pgo_profile_filter(profile, has_run, NULL);
    if (release < PGO_GCC_REWRITE)
        pgo_gcc_allow_for_inlining(profile);
    pgo_profile_filter(profile, has_run, NULL);
    pgo_profile_shorten_names(profile);
}

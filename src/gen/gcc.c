#include "gen/gcc.h"

#include "format/format.h"
#include "gen/gcc_inlining.h"
#include "gen/gcc_lines.h"
#include "profile/algebra.h"
#include "profile/tags.h"

/* The release */

static void weigh(const struct pgo_binary *binary, uint64_t *weights, uint32_t file_offset, uint64_t count) {
    const struct pgo_extent *extent = pgo_place_at(binary, file_offset, NULL).extent;
    if (extent)
        pgo_accumulate(&weights[extent - binary->extents.at], count);
}

struct pgo_error *pgo_gcc_release(const struct pgo_binary *binary, const struct pgo_counts *counts,
                                  unsigned *ret) {
    g_autofree uint64_t *weights = g_new0(uint64_t, binary->extents.len);
    PGO_FOREACH (trace, counts->traces)
        weigh(binary, weights, trace->to, trace->count);
    PGO_FOREACH (hit, counts->hits)
        weigh(binary, weights, hit->offset, hit->count);
    return pgo_binary_gcc_release(binary, weights, ret);
}

/* Attribution */

typedef PGO_VECTOR(const struct pgo_call *) call_list;

/* A function as it was compiled: one clone or part. */
struct function {
    pgo_gcc_pieces pieces; /* by address */
    call_list calls;       /* those that it made */
    uint64_t entries;
};

/* The work on one function. Its samples are made in `scratch`, and then added to the profile. */
struct body {
    struct pgo_profile *profile;
    unsigned release;
    GHashTable *split; /* as in the view */
    pgo_gcc_pieces pieces;
    const struct pgo_listing *listing; /* of the piece with the entry, if there is one */
    struct pgo_arena scratch;
    GHashTable *qualified_names; /* those that have a tag */
    struct copy *copies;         /* by scope */
    PGO_VECTOR(struct pgo_samples *) roots;
    bool has_counts; /* in this function or an earlier one */
};

struct copy {
    struct pgo_samples *samples;
    uint64_t entries; /* the count of the first place that ran */
    struct pgo_location first_place;
    /* It is only the head of a function that was split. The counts of the rest are in the function's own
     * profile, so these belong there too. */
    bool is_only_head;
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
    if (scope->caller && !copy->is_only_head) {
        copy->samples = pgo_samples_inlinee(&body->scratch, samples_of(body, scope->caller),
                                            call_site_of(body, scope), name_of(body, scope));
    } else {
        copy->samples = PGO_ARENA_NEW(&body->scratch, struct pgo_samples);
        copy->samples->name = name_of(body, scope);
        PGO_PUSH_IN(&body->scratch, body->roots, copy->samples);
    }
    return copy->samples;
}

static void note_place(struct copy *copy, struct pgo_location location, uint64_t count) {
    if (count && (!copy->entries || pgo_location_compare(location, copy->first_place) < 0)) {
        copy->entries = count;
        copy->first_place = location;
    }
}

/* Two calls of one function may share a location. GCC then gives each the same counts, so they are no sum. */
static void add_lines(struct body *body) {
    PGO_LOCAL(pgo_gcc_lines, lines);
    lines = pgo_gcc_count_lines(body->pieces, body->release);
    PGO_FOREACH (counted, lines) {
        /* A part's declaration stands for its prologue, not for an entry into the function. */
        if (counted->scope == 0 && !body->listing->extent->is_entry && counted->location.line_offset == 0)
            continue;
        struct pgo_samples *samples = samples_of(body, body->listing->scopes.at[counted->scope]);
        struct pgo_line *line = pgo_samples_line(&body->scratch, samples, counted->location);
        line->count = MAX(line->count, counted->count);
        body->has_counts |= counted->count > 0;
        note_place(&body->copies[counted->scope], counted->location, counted->count);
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
        note_place(&body->copies[scope->caller->id], call_site_of(body, scope), copy->entries);
        struct pgo_samples *samples = samples_of(body, scope->caller);
        uint32_t line_count = samples->lines.len;
        struct pgo_line *line = pgo_samples_line(&body->scratch, samples, call_site_of(body, scope));
        if (samples->lines.len > line_count)
            line->count = copy->entries;
        if (copy->is_only_head && copy->entries)
            pgo_samples_target(&body->scratch, samples, line->location, copy->samples->name)->count +=
                copy->entries;
    }
}

static void find_split_heads(const struct body *body) {
    PGO_FOREACH (scope, body->listing->scopes) {
        if (pgo_gcc_is_part_of_caller(*scope))
            body->copies[(*scope)->caller->id].is_only_head = false;
        else if ((*scope)->caller)
            body->copies[(*scope)->id].is_only_head = g_hash_table_contains(body->split, (*scope)->name);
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
            const struct pgo_instruction *at = &(*call)->caller->instructions.at[(*call)->instruction];
            if (at->is_direct != is_direct || !at->scope || !is_entry(*call))
                continue;
            struct pgo_location location =
                pgo_gcc_location(body->release, at->scope, at->line, at->discriminator);
            void *place = GSIZE_TO_POINTER(pgo_gcc_place(at->scope->id, location));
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

static void add_function(struct body *body, const struct function *function) {
    const struct pgo_gcc_piece *entry = function->pieces.at;
    PGO_FOREACH (piece, function->pieces)
        entry = piece->listing->extent->is_entry ? piece : entry;
    body->listing = entry->listing;
    body->pieces = function->pieces;
    pgo_arena_reset(&body->scratch);
    body->copies = PGO_ARENA_ZEROS(&body->scratch, struct copy, body->listing->scopes.len);
    memset(&body->roots, 0, sizeof body->roots);
    find_split_heads(body);
    add_lines(body);
    add_inlined_calls(body);
    add_targets(body, function->calls);
    /* A sample has one branch more than it has ranges, and timer samples have none. */
    if (body->listing->extent->is_entry)
        samples_of(body, body->listing->scopes.at[0])->head =
            MIN(function->entries ?: UINT64_MAX, entry->counts[0]);
    PGO_FOREACH (root, body->roots)
        pgo_samples_add(&body->profile->arena, pgo_profile_samples(body->profile, (*root)->name), *root, 1);
}

static int compare_dies(const void *left, const void *right) {
    const struct pgo_die_ref *a = left, *b = right;
    return PGO_COMPARE(a->unit, b->unit) ?: PGO_COMPARE(a->offset, b->offset);
}

static void add_functions(struct body *body, const struct pgo_execution *execution) {
    const struct pgo_listing *listings = execution->code->listings;
    uint32_t count = execution->code->binary->extents.len;
    PGO_GUARD(pgo_arena_deinit) struct pgo_arena arena = {0};
    g_autoptr(GTree) by_die = g_tree_new(compare_dies);
    g_autofree struct function **owners = g_new0(struct function *, count);
    for (uint32_t i = 0; i < count; i++) {
        if (!execution->has_run[i] || listings[i].scopes.len == 0 || listings[i].instructions.len == 0)
            continue;
        owners[i] = g_tree_lookup(by_die, &listings[i].extent->die) ?: PGO_ARENA_NEW(&arena, struct function);
        g_tree_insert(by_die, (void *)&listings[i].extent->die, owners[i]);
        PGO_PUSH_IN(&arena, owners[i]->pieces,
                    (struct pgo_gcc_piece){&listings[i], &execution->counts[execution->firsts[i]]});
    }
    PGO_FOREACH (call, execution->calls) {
        struct function *caller = call->caller ? owners[call->caller - listings] : NULL;
        if (caller)
            PGO_PUSH_IN(&arena, caller->calls, call);
        if (is_entry(call) && owners[call->callee - listings])
            pgo_accumulate(&owners[call->callee - listings]->entries, call->count);
    }
    for (uint32_t i = 0; i < count; i++)
        if (owners[i] && owners[i]->pieces.at->listing == &listings[i])
            add_function(body, owners[i]);
}

struct pgo_error *pgo_gcc_attribute(struct pgo_binary *binary, const struct pgo_execution *execution,
                                    unsigned release, const struct pgo_parallel *parallel,
                                    struct pgo_profile *profile, bool *has_counts) {
    PGO_GUARD(pgo_gcc_view_deinit) struct pgo_gcc_view view;
    PGO_TRY(pgo_gcc_view_init(&view, binary, release));
    PGO_TRY(pgo_gcc_view_apply(&view, execution->code, parallel));
    profile->traits.afdo_version = pgo_afdo_version_for(release);
    g_autoptr(GHashTable) qualified_names = g_hash_table_new(NULL, NULL);
    struct body body = {
        .profile = profile, .release = release, .split = view.split, .qualified_names = qualified_names};
    add_functions(&body, execution);
    pgo_arena_deinit(&body.scratch);
    *has_counts = body.has_counts;
    return NULL;
}

/* The finish */

/* As GCC computes it. */
static uint64_t add_up(struct pgo_samples *samples) {
    samples->total = 0;
    PGO_FOREACH (line, samples->lines)
        pgo_accumulate(&samples->total, line->count);
    PGO_FOREACH (inlinee, samples->inlinees)
        pgo_accumulate(&samples->total, add_up(*inlinee));
    return samples->total;
}

/* GCC scales a function's counts by its entries, of which no sample may have caught one. */
static bool finish_function(struct pgo_function *function, G_GNUC_UNUSED void *context) {
    function->samples.head = MAX(function->samples.head, 1U);
    return add_up(&function->samples) > 0;
}

void pgo_gcc_finish(struct pgo_profile *profile, unsigned release) {
    if (release < PGO_GCC_REWRITE) {
        PGO_FOREACH (function, profile->functions)
            add_up(&(*function)->samples);
        pgo_gcc_allow_for_inlining(profile);
    }
    pgo_profile_filter(profile, finish_function, NULL);
    pgo_profile_shorten_names(profile);
}

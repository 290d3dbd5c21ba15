#include "refresh/bolt/lines.h"

#include "binary/marks.h"
#include "profile/discriminator.h"
#include "refresh/bolt/numbers.h"
#include "refresh/bolt/records.h"
#include "refresh/bolt/refresh.h"
#include "refresh/follow.h"

struct view {
    const struct pgo_build *build;
    struct pgo_finder *finder;
    struct pgo_binary *binary;
    const struct pgo_name **names; /* of each routine's source function; NULL if that is not known */
    struct pgo_code *code;
    struct pgo_outlines *outlines;
};

struct pgo_lines {
    struct view old, new;
    const struct pgo_refresh_options *options;
    struct pgo_correspondence correspondence;
    GHashTable *new_routines; /* by the name of their source function; NULL if it has several */
};

static void view_deinit(struct view *view) {
    pgo_outlines_destroy(view->outlines);
    pgo_code_destroy(view->code);
    g_free(view->names);
    pgo_binary_destroy(view->binary);
    pgo_finder_destroy(view->finder);
}

void pgo_lines_destroy(struct pgo_lines *lines) {
    if (!lines)
        return;
    pgo_correspondence_deinit(&lines->correspondence);
    g_hash_table_unref(lines->new_routines);
    view_deinit(&lines->old);
    view_deinit(&lines->new);
    g_free(lines);
}

PGO_DEFINE_OWNED(pgo_lines)

/* Instructions */

static struct pgo_error *open_view(struct view *view, const char *path, struct pgo_names *names,
                                   const struct pgo_refresh_options *options) {
    PGO_TRY(pgo_finder_create(options->evidence.debug_folders, &view->finder));
    PGO_TRY(pgo_binary_open(path, names, &view->binary));
    PGO_TRY(pgo_binary_find_debug_file(view->binary, view->finder));
    view->binary->has_probes = false;
    view->outlines = pgo_outlines_create(view->binary->names, false, false);
    return NULL;
}

static const struct pgo_extent *extent_of(const struct view *view, const struct pgo_routine *routine) {
    return pgo_binary_extent_at(view->binary, routine->function->start);
}

static void name_routines(struct view *view) {
    view->names = g_new(const struct pgo_name *, view->build->routines.len);
    for (uint32_t i = 0; i < view->build->routines.len; i++) {
        const struct pgo_extent *extent = extent_of(view, &view->build->routines.at[i]);
        view->names[i] = extent ? pgo_extent_name(view->binary, extent) : NULL;
    }
}

static const struct pgo_name *source_name(const struct view *view, const struct pgo_routine *routine) {
    return routine ? view->names[routine - view->build->routines.at] : NULL;
}

static struct pgo_error *read_code(struct view *view, const bool *is_chosen, enum pgo_detail detail,
                                   const struct pgo_parallel *parallel) {
    g_autofree bool *extents = g_new0(bool, view->binary->extents.len + 1);
    for (uint32_t i = 0; i < view->build->routines.len; i++) {
        const struct pgo_extent *extent = is_chosen[i] && !view->build->routines.at[i].is_aloof
                                              ? extent_of(view, &view->build->routines.at[i])
                                              : NULL;
        if (extent)
            extents[extent - view->binary->extents.at] = true;
    }
    PGO_TRY(pgo_code_read(view->binary, extents, detail, parallel, &view->code));
    pgo_code_add_outlines(view->outlines, view->code, 0, parallel);
    return NULL;
}

/* A walk along a routine's instructions, and beside them along those of the listings. */
struct walk {
    const struct view *view;
    const struct pgo_routine *routine;
    const struct pgo_listing *listing; /* or NULL */
    uint32_t next;
    /* What has been worked out for each scope of that listing, as each depends on its caller's. */
    struct known_scope {
        struct pgo_samples *samples;
        const struct pgo_counterpart *counterpart;
        uint32_t site; /* of that counterpart: the last one that was looked up */
        uint32_t calls;
    } *scopes;
};

static void walk_deinit(struct walk *walk) {
    g_free(walk->scopes);
}

/* NULL unless the instruction does work, and has a line. Indices may only rise. */
static const struct pgo_instruction *source_of(struct walk *walk, uint32_t index) {
    const struct pgo_machine_function *function = walk->routine->function;
    const struct pgo_machine_instruction *instruction = &function->body->instructions.at[index];
    const uint64_t vaddr = function->start + instruction->offset;
    if (!walk->listing || vaddr >= walk->listing->extent->end) {
        const struct pgo_extent *extent = pgo_binary_extent_at(walk->view->binary, vaddr);
        walk->listing = extent ? pgo_code_listing(walk->view->code, extent) : NULL;
        walk->next = extent ? pgo_listing_seek(walk->listing, vaddr) : 0;
        g_free(walk->scopes);
        walk->scopes = extent ? g_new0(struct known_scope, walk->listing->scope_count) : NULL;
    }
    if (!walk->listing || instruction->role == PGO_ROLE_NOP)
        return NULL;
    const uint32_t offset = vaddr - walk->listing->extent->start;
    for (; walk->next < walk->listing->instructions.len; walk->next++) {
        const struct pgo_instruction *source = &walk->listing->instructions.at[walk->next];
        if (source->offset >= offset)
            return source->offset == offset && source->scope && source->line ? source : NULL;
    }
    return NULL;
}

static struct pgo_location location_of(const struct pgo_instruction *source) {
    return pgo_line_location(source->line, source->scope->first_line, source->discriminator, false);
}

static bool is_same_line(const struct pgo_instruction *a, const struct pgo_instruction *b) {
    return a->scope == b->scope && a->line == b->line && a->discriminator == b->discriminator;
}

static struct pgo_location call_site_of(const struct pgo_scope *inlinee) {
    return pgo_line_location(inlinee->call_line, inlinee->caller->first_line, inlinee->call_discriminator,
                             false);
}

/* The old counts by line */

static struct pgo_samples *samples_for(const struct walk *walk, struct pgo_profile *profile,
                                       const struct pgo_scope *scope) {
    struct pgo_samples **known = &walk->scopes[scope->id].samples;
    if (!*known)
        *known = scope->caller
                     ? pgo_samples_inlinee(&profile->arena, samples_for(walk, profile, scope->caller),
                                           call_site_of(scope), scope->name)
                     : pgo_profile_samples(profile, scope->name);
    return *known;
}

static void add_calls(const struct walk *walk, uint32_t index, struct pgo_arena *arena,
                      struct pgo_samples *samples, struct pgo_location location) {
    pgo_call_counts calls = pgo_traffic_calls_at(walk->routine->traffic, index);
    PGO_FOREACH (call, calls) {
        const struct pgo_name *callee = call->callee_offset ? NULL : source_name(walk->view, call->callee);
        if (callee)
            pgo_accumulate(&pgo_samples_target(arena, samples, location, callee)->count, call->taken.count);
    }
}

/* A line has the count of its hottest block. Returns whether the block has any line. */
static bool add_block(struct walk *walk, uint32_t block, struct pgo_profile *profile) {
    const struct pgo_machine_body *body = walk->routine->function->body;
    const struct pgo_instruction *last = NULL;
    for (uint32_t i = body->blocks.at[block].first; i < body->blocks.at[block].end; i++) {
        const struct pgo_instruction *source = source_of(walk, i);
        if (!source)
            continue;
        struct pgo_samples *samples = samples_for(walk, profile, source->scope);
        if (!last || !is_same_line(source, last)) {
            struct pgo_line *line = pgo_samples_line(&profile->arena, samples, location_of(source));
            line->count = MAX(line->count, walk->routine->traffic->blocks[block]);
        }
        if (pgo_role_may_call(body->instructions.at[i].role))
            add_calls(walk, i, &profile->arena, samples, location_of(source));
        last = source;
    }
    return last;
}

static uint64_t add_up(struct pgo_samples *samples) {
    PGO_FOREACH (line, samples->lines)
        pgo_accumulate(&samples->total, line->count);
    PGO_FOREACH (inlinee, samples->inlinees)
        pgo_accumulate(&samples->total, add_up(*inlinee));
    return samples->total;
}

/* Returns whether any line has a count, or would have if it had been read. */
static bool count_lines(const struct view *view, struct pgo_profile *profile) {
    bool any = false;
    PGO_FOREACH (routine, view->build->routines) {
        any |= routine->is_aloof && source_name(view, routine);
        if (!routine->traffic || routine->is_aloof)
            continue;
        PGO_GUARD(walk_deinit) struct walk walk = {view, .routine = routine};
        for (uint32_t block = 0; block < routine->function->body->blocks.len; block++)
            any |= add_block(&walk, block, profile) && routine->traffic->blocks[block];
    }
    PGO_FOREACH (function, profile->functions)
        add_up(&(*function)->samples);
    return any;
}

static struct pgo_error *read_sampled_code(struct view *view, enum pgo_detail detail,
                                           const struct pgo_parallel *parallel) {
    name_routines(view);
    g_autofree bool *is_chosen = g_new(bool, view->build->routines.len + 1);
    for (uint32_t i = 0; i < view->build->routines.len; i++)
        is_chosen[i] = view->build->routines.at[i].traffic;
    return read_code(view, is_chosen, detail, parallel);
}

struct pgo_error *pgo_bolt_put_on_lines(const struct pgo_bolt_profile *profile, const char *binary,
                                        const struct pgo_refresh_options *options,
                                        struct pgo_refreshed *ret) {
    const struct pgo_parallel *parallel = &options->match.parallel;
    PGO_GUARD(pgo_build_deinit) struct pgo_build build = {0};
    PGO_GUARD(view_deinit) struct view view = {.build = &build};
    uint64_t misfits;
    PGO_TRY(open_view(&view, binary, profile->names, options));
    if (!pgo_binary_has_debug_info(view.binary))
        return pgo_binary_explain_no_debug_info(view.binary);
    PGO_TRY(pgo_build_init(&build, binary, profile->names));
    PGO_TRY(pgo_build_load(&build, profile, parallel, &misfits));
    PGO_TRY(pgo_binary_find_functions(view.binary, parallel));
    PGO_TRY(read_sampled_code(&view, PGO_DETAIL_FILES, parallel));
    pgo_outlines_finish(view.outlines, parallel);

    *ret = (struct pgo_refreshed){.profile = pgo_profile_create(profile->names)};
    count_lines(&view, ret->profile);
    PGO_FOREACH (record, profile->functions) {
        const struct pgo_name *source = source_name(&view, pgo_routine_named(&build, (*record)->name));
        if (source)
            PGO_PUSH(ret->functions, (struct pgo_function_outcome){(*record)->name, .new_name = source});
    }
    pgo_refreshed_sort(ret);
    ret->code = g_steal_pointer(&view.outlines);
    return NULL;
}

/* The two sides */

static struct pgo_error *read_old(struct pgo_lines *lines, bool *any) {
    const struct pgo_evidence *evidence = &lines->options->evidence;
    const struct pgo_parallel *parallel = &lines->options->match.parallel;
    struct view *old = &lines->old;
    PGO_TRY(read_sampled_code(old, evidence->old_source ? PGO_DETAIL_FILES : PGO_DETAIL_LINES, parallel));
    PGO_OWNED(pgo_profile) *profile = pgo_profile_create(old->binary->names);
    *any = count_lines(old, profile);
    if (!*any)
        return NULL;
    PGO_FOREACH (function, profile->functions)
        pgo_outlines_add_profiled(old->outlines, *function);
    pgo_outlines_finish(old->outlines, parallel);
    return evidence->old_source
               ? pgo_follow_sources(old->outlines, evidence->old_source, evidence->new_source, parallel)
               : NULL;
}

struct counting {
    struct pgo_lines *lines;
    bool any;
};

/* Much of the work on the old lines is for one thread, so the new binary's functions are listed meanwhile. */
static struct pgo_error *read_half(void *context, size_t half, G_GNUC_UNUSED unsigned worker) {
    struct counting *job = context;
    if (half == 0)
        return read_old(job->lines, &job->any);
    PGO_TRY(pgo_binary_find_functions(job->lines->new.binary, &job->lines->options->match.parallel));
    name_routines(&job->lines->new);
    return NULL;
}

struct pgo_error *pgo_lines_count(struct pgo_lines *lines, bool *any) {
    struct counting job = {.lines = lines};
    PGO_TRY(pgo_parallel_for(&lines->options->match.parallel, NULL, 2, read_half, &job));
    *any = job.any;
    return NULL;
}

static void list_new_routines(struct pgo_lines *lines) {
    PGO_FOREACH (routine, lines->new.build->routines) {
        const struct pgo_name *name = routine->function->parent ? NULL : source_name(&lines->new, routine);
        if (name)
            g_hash_table_insert(lines->new_routines, (void *)name,
                                g_hash_table_contains(lines->new_routines, name) ? NULL : routine);
    }
}

struct pgo_error *pgo_lines_create(const struct pgo_build *old, const struct pgo_build *new,
                                   const struct pgo_refresh_options *options, struct pgo_lines **ret) {
    PGO_OWNED(pgo_lines) *lines = g_new(struct pgo_lines, 1);
    *lines = (struct pgo_lines){
        {.build = old}, {.build = new}, options, .new_routines = g_hash_table_new(NULL, NULL)};
    *ret = NULL;
    PGO_TRY(open_view(&lines->old, options->evidence.old_binary, new->program->names, options));
    PGO_TRY(open_view(&lines->new, options->evidence.targets[0], new->program->names, options));
    /* Sources are of no use without lines, and the next step says so. */
    if (!options->evidence.old_source &&
        !(pgo_binary_has_debug_info(lines->old.binary) && pgo_binary_has_debug_info(lines->new.binary)))
        return NULL;
    PGO_TRY(pgo_binary_find_functions(lines->old.binary, &options->match.parallel));
    *ret = g_steal_pointer(&lines);
    return NULL;
}

void pgo_lines_choose(const struct pgo_lines *lines, bool *is_chosen) {
    for (uint32_t i = 0; i < lines->new.build->routines.len; i++) {
        const struct pgo_name *name = source_name(&lines->new, &lines->new.build->routines.at[i]);
        const struct pgo_outline *old = name ? pgo_outlines_find(lines->old.outlines, name) : NULL;
        is_chosen[i] |= old && old->is_profiled;
    }
}

struct pgo_error *pgo_lines_match(struct pgo_lines *lines, const bool *is_chosen) {
    const struct pgo_match_options *options = &lines->options->match;
    PGO_TRY(read_code(&lines->new, is_chosen, PGO_DETAIL_LINES, &options->parallel));
    pgo_outlines_finish(lines->new.outlines, &options->parallel);
    pgo_correspondence_init(&lines->correspondence, lines->old.outlines, lines->new.outlines, options);
    list_new_routines(lines);
    return NULL;
}

/* NULL if the matcher has not met the old function. */
static const struct pgo_counterpart *counterpart_of(const struct pgo_lines *lines,
                                                    const struct pgo_name *name) {
    return name && pgo_outlines_find(lines->old.outlines, name)
               ? pgo_counterpart_of(&lines->correspondence, name)
               : NULL;
}

struct pgo_routine *pgo_lines_successor(const struct pgo_lines *lines, const struct pgo_routine *old) {
    const struct pgo_counterpart *counterpart =
        counterpart_of(lines, old->function->parent ? NULL : source_name(&lines->old, old));
    return counterpart && counterpart->new ? g_hash_table_lookup(lines->new_routines, counterpart->new->name)
                                           : NULL;
}

bool pgo_lines_tell_apart(const struct pgo_lines *lines, const struct pgo_routine *old,
                          const struct pgo_routine *new) {
    const struct pgo_counterpart *counterpart = counterpart_of(lines, source_name(&lines->old, old));
    const struct pgo_name *name = source_name(&lines->new, new);
    return name && counterpart && counterpart->standing == PGO_FUNCTION_FOUND &&
           counterpart->new->name != name;
}

/* Provenance */

/* Of a line in the new source; 0 if an old one has no place there. */
static uint32_t hash_line(const struct pgo_lines *lines, const struct walk *walk,
                          const struct pgo_scope *scope, struct pgo_location location) {
    const struct pgo_name *function = scope->name;
    if (walk->view == &lines->old) {
        struct known_scope *known = &walk->scopes[scope->id];
        known->counterpart = known->counterpart ?: counterpart_of(lines, function);
        known->site = known->counterpart
                          ? pgo_outline_site_near(known->counterpart->old, location, known->site)
                          : PGO_NO_SITE;
        struct pgo_place place = known->site == PGO_NO_SITE
                                     ? (struct pgo_place){0}
                                     : pgo_counterpart_place(known->counterpart, known->site);
        if (!place.function)
            return 0;
        function = place.function->name;
        location = place.location;
    }
    return pgo_mix32((uint32_t)function->hash, location.line_offset);
}

static uint32_t hash_calls(const struct pgo_lines *lines, const struct walk *walk,
                           const struct pgo_scope *scope) {
    uint32_t *known = &walk->scopes[scope->id].calls;
    if (!*known && scope->caller)
        *known = pgo_mix32(hash_calls(lines, walk, scope->caller),
                           hash_line(lines, walk, scope->caller, call_site_of(scope)));
    return *known;
}

static void trace(const struct pgo_lines *lines, const struct view *view, const struct pgo_routine *routine) {
    PGO_GUARD(walk_deinit) struct walk walk = {view, .routine = routine};
    const struct pgo_instruction *last = NULL;
    uint32_t line = 0;
    for (uint32_t i = 0; i < routine->function->body->instructions.len; i++) {
        const struct pgo_instruction *source = source_of(&walk, i);
        if (!source)
            continue;
        if (!last || !is_same_line(source, last))
            line = hash_line(lines, &walk, source->scope, location_of(source));
        if (line)
            routine->sources[i] =
                (struct pgo_provenance){pgo_mix32(line, source->column),
                                        pgo_mix32(line, hash_calls(lines, &walk, source->scope) + 1)};
        last = source;
    }
}

struct tracing {
    const struct pgo_lines *lines;
    const struct pgo_build *old, *new;
};

static struct pgo_error *trace_one(void *context, size_t index, G_GNUC_UNUSED unsigned worker) {
    const struct tracing *job = context;
    const bool is_old = index < job->old->routines.len;
    struct pgo_routine *routine =
        is_old ? &job->old->routines.at[index] : &job->new->routines.at[index - job->old->routines.len];
    if (!pgo_routine_body(routine) || (is_old && !routine->traffic))
        return NULL;
    routine->sources = g_new0(struct pgo_provenance, routine->function->body->instructions.len);
    if (job->lines && !routine->is_aloof)
        trace(job->lines, is_old ? &job->lines->old : &job->lines->new, routine);
    return NULL;
}

void pgo_lines_trace(const struct pgo_lines *lines, const struct pgo_build *old, const struct pgo_build *new,
                     const struct pgo_parallel *parallel) {
    pgo_parallel_for(parallel, NULL, (size_t)old->routines.len + new->routines.len, trace_one,
                     &(struct tracing){lines, old, new});
}

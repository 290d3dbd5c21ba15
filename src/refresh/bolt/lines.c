#include "refresh/bolt/lines.h"

#include "binary/code.h"
#include "binary/outlines.h"
#include "profile/discriminator.h"
#include "refresh/bolt/numbers.h"
#include "refresh/follow.h"

struct view {
    const struct pgo_build *build;
    struct pgo_finder *finder;
    struct pgo_binary *binary;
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

static struct pgo_error *open_view(struct view *view, const char *path,
                                   const struct pgo_refresh_options *options) {
    PGO_TRY(pgo_finder_create(options->evidence.debug_folders, &view->finder));
    PGO_TRY(pgo_binary_open(path, view->build->program->names, &view->binary));
    PGO_TRY(pgo_binary_find_debug_file(view->binary, view->finder));
    view->binary->has_probes = false;
    view->outlines = pgo_outlines_create(view->binary->names, false, false);
    return NULL;
}

static const struct pgo_extent *extent_of(const struct view *view, const struct pgo_routine *routine) {
    return pgo_binary_extent_at(view->binary, routine->function->start);
}

/* NULL if it is not known. */
static const struct pgo_name *source_name(const struct view *view, const struct pgo_routine *routine) {
    const struct pgo_extent *extent = routine ? extent_of(view, routine) : NULL;
    return extent ? pgo_binary_profile_name(view->binary, extent->function->text, extent->function->len)
                  : NULL;
}

static struct pgo_error *read_code(struct view *view, const bool *is_chosen, enum pgo_detail detail,
                                   const struct pgo_parallel *parallel) {
    g_autofree bool *extents = g_new0(bool, view->binary->extents.len + 1);
    for (uint32_t i = 0; i < view->build->routines.len; i++) {
        const struct pgo_extent *extent = is_chosen[i] ? extent_of(view, &view->build->routines.at[i]) : NULL;
        if (extent)
            extents[extent - view->binary->extents.at] = true;
    }
    PGO_TRY(pgo_code_read(view->binary, extents, detail, parallel, &view->code));
    return pgo_code_add_outlines(view->outlines, view->code, parallel);
}

/* NULL unless the instruction does work, and has a line. */
static const struct pgo_instruction *source_of(const struct view *view, const struct pgo_routine *routine,
                                               uint32_t index) {
    const struct pgo_machine_instruction *instruction = &routine->function->body->instructions.at[index];
    uint64_t vaddr = routine->function->start + instruction->offset;
    const struct pgo_extent *extent = pgo_binary_extent_at(view->binary, vaddr);
    const struct pgo_listing *listing = extent ? pgo_code_listing(view->code, extent) : NULL;
    if (!listing || instruction->role == PGO_ROLE_NOP || !pgo_listing_find(listing, vaddr, &index))
        return NULL;
    const struct pgo_instruction *source = &listing->instructions.at[index];
    return source->scope && source->line ? source : NULL;
}

static struct pgo_location location_of(const struct pgo_instruction *source) {
    return pgo_line_location(source->line, source->scope->first_line, source->discriminator, false);
}

static struct pgo_location call_site_of(const struct pgo_scope *inlinee) {
    return pgo_line_location(inlinee->call_line, inlinee->caller->first_line, inlinee->call_discriminator,
                             false);
}

/* The old counts by line */

static struct pgo_samples *samples_for(struct pgo_profile *profile, const struct pgo_scope *scope) {
    if (!scope->caller)
        return &pgo_profile_function(profile, (struct pgo_context){0}, scope->name)->samples;
    return pgo_samples_inlinee(&profile->arena, samples_for(profile, scope->caller), call_site_of(scope),
                               scope->name);
}

/* A line has the count of its hottest block. Returns whether that is above 0. */
static bool add_instruction(const struct view *view, const struct pgo_routine *routine, uint32_t index,
                            uint64_t count, struct pgo_profile *profile) {
    const struct pgo_instruction *source = source_of(view, routine, index);
    if (!source)
        return false;
    struct pgo_samples *samples = samples_for(profile, source->scope);
    struct pgo_line *line = pgo_samples_line(&profile->arena, samples, location_of(source));
    line->count = MAX(line->count, count);
    pgo_call_counts calls = pgo_traffic_calls_at(routine->traffic, index);
    PGO_FOREACH (call, calls) {
        const struct pgo_name *callee = call->callee_offset ? NULL : source_name(view, call->callee);
        if (callee)
            pgo_accumulate(&pgo_samples_target(&profile->arena, samples, location_of(source), callee)->count,
                           call->taken.count);
    }
    return count;
}

static uint64_t add_up(struct pgo_samples *samples) {
    PGO_FOREACH (line, samples->lines)
        pgo_accumulate(&samples->total, line->count);
    PGO_FOREACH (inlinee, samples->inlinees)
        pgo_accumulate(&samples->total, add_up(*inlinee));
    return samples->total;
}

/* Returns whether any line has a count. */
static bool count_lines(const struct view *view, struct pgo_profile *profile) {
    bool any = false;
    PGO_FOREACH (routine, view->build->routines) {
        if (!routine->traffic)
            continue;
        const struct pgo_machine_body *body = routine->function->body;
        for (uint32_t block = 0; block < body->blocks.len; block++)
            for (uint32_t i = body->blocks.at[block].first; i < body->blocks.at[block].end; i++)
                any |= add_instruction(view, routine, i, routine->traffic->blocks[block], profile);
    }
    PGO_FOREACH (function, profile->functions)
        add_up(&(*function)->samples);
    return any;
}

/* The two sides */

/* Leaves the outlines unfinished if no line has a count. */
static struct pgo_error *read_old(struct pgo_lines *lines, bool *has_counts) {
    const struct pgo_evidence *evidence = &lines->options->evidence;
    const struct pgo_parallel *parallel = &lines->options->match.parallel;
    struct view *old = &lines->old;
    g_autofree bool *is_chosen = g_new(bool, old->build->routines.len + 1);
    for (uint32_t i = 0; i < old->build->routines.len; i++)
        is_chosen[i] = old->build->routines.at[i].traffic;
    PGO_TRY(read_code(old, is_chosen, evidence->old_source ? PGO_DETAIL_FILES : PGO_DETAIL_LINES, parallel));
    PGO_OWNED(pgo_profile) *profile = pgo_profile_create(old->binary->names);
    *has_counts = count_lines(old, profile);
    if (!*has_counts)
        return NULL;
    PGO_FOREACH (function, profile->functions)
        pgo_outlines_add_profiled(old->outlines, *function);
    pgo_outlines_finish(old->outlines, parallel);
    return evidence->old_source
               ? pgo_follow_sources(old->outlines, evidence->old_source, evidence->new_source, parallel)
               : NULL;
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
    PGO_TRY(open_view(&lines->old, options->evidence.old_binary, options));
    PGO_TRY(open_view(&lines->new, options->evidence.targets[0], options));
    /* Sources are of no use without lines, and the next step says so. */
    if (!options->evidence.old_source &&
        !(pgo_binary_has_debug_info(lines->old.binary) && pgo_binary_has_debug_info(lines->new.binary)))
        return NULL;
    PGO_TRY(pgo_binary_find_functions(lines->old.binary, &options->match.parallel));
    PGO_TRY(pgo_binary_find_functions(lines->new.binary, &options->match.parallel));
    bool has_counts = false;
    PGO_TRY(read_old(lines, &has_counts));
    if (has_counts)
        *ret = g_steal_pointer(&lines);
    return NULL;
}

struct pgo_error *pgo_lines_match(struct pgo_lines *lines, bool *is_chosen) {
    const struct pgo_match_options *options = &lines->options->match;
    for (uint32_t i = 0; i < lines->new.build->routines.len; i++) {
        const struct pgo_name *name = source_name(&lines->new, &lines->new.build->routines.at[i]);
        const struct pgo_outline *old = name ? pgo_outlines_find(lines->old.outlines, name) : NULL;
        is_chosen[i] |= old && old->is_profiled;
    }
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

/* Tokens */

/* Of a line in the new source; 0 if an old one has no place there. */
static uint32_t hash_line(const struct pgo_lines *lines, const struct view *view,
                          const struct pgo_name *function, struct pgo_location location) {
    if (view == &lines->old) {
        const struct pgo_counterpart *counterpart = counterpart_of(lines, function);
        uint32_t site = counterpart ? pgo_outline_site_at(counterpart->old, location) : PGO_NO_SITE;
        struct pgo_place place =
            site == PGO_NO_SITE ? (struct pgo_place){0} : pgo_counterpart_place(counterpart, site);
        if (!place.function)
            return 0;
        function = place.function->name;
        location = place.location;
    }
    return pgo_mix((uint32_t)function->hash, location.line_offset);
}

static uint32_t hash_calls(const struct pgo_lines *lines, const struct view *view,
                           const struct pgo_scope *scope) {
    uint32_t hash = 0;
    for (; scope->caller; scope = scope->caller)
        hash = pgo_mix(hash, hash_line(lines, view, scope->caller->name, call_site_of(scope)));
    return hash;
}

struct pgo_token *pgo_lines_tokens(const struct pgo_lines *lines, const struct pgo_build *build,
                                   const struct pgo_routine *routine) {
    uint32_t count = routine->function->body->instructions.len, calls = 0;
    struct pgo_token *tokens = g_new0(struct pgo_token, count);
    const struct pgo_scope *scope = NULL;
    for (uint32_t i = 0; lines && i < count; i++) {
        const struct view *view = build == lines->old.build ? &lines->old : &lines->new;
        const struct pgo_instruction *source = source_of(view, routine, i);
        uint32_t line = source ? hash_line(lines, view, source->scope->name, location_of(source)) : 0;
        if (!line)
            continue;
        if (source->scope != scope)
            calls = hash_calls(lines, view, scope = source->scope);
        tokens[i].place = pgo_mix(line, source->column);
        tokens[i].inlined = pgo_mix(line, calls + 1);
    }
    return tokens;
}

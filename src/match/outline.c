#include "match/note.h"

#include "profile/discriminator.h"
#include "profile/layout.h"

struct pgo_outlines *pgo_outlines_create(struct pgo_names *names, bool probes, bool flow_sensitive) {
    struct pgo_outlines *outlines = g_new0(struct pgo_outlines, 1);
    outlines->names = names;
    outlines->probes = probes;
    outlines->flow_sensitive = flow_sensitive;
    outlines->by_name = g_hash_table_new(NULL, NULL);
    return outlines;
}

void pgo_outlines_destroy(struct pgo_outlines *outlines) {
    if (!outlines)
        return;
    g_free(outlines->recent_notes);
    pgo_arena_deinit(&outlines->notes);
    PGO_FREE(outlines->all);
    g_hash_table_unref(outlines->by_name);
    pgo_arena_deinit(&outlines->arena);
    g_free(outlines);
}

struct pgo_outline *pgo_outlines_find(const struct pgo_outlines *outlines, const struct pgo_name *name) {
    return g_hash_table_lookup(outlines->by_name, name);
}

struct pgo_outline *pgo_outlines_refer(struct pgo_outlines *outlines, const struct pgo_name *name) {
    struct pgo_outline *outline = pgo_outlines_find(outlines, name);
    if (!outline) {
        outline = PGO_ARENA_NEW(&outlines->arena, struct pgo_outline);
        outline->name = name;
        g_hash_table_insert(outlines->by_name, (void *)name, outline);
        PGO_PUSH(outlines->all, outline);
    }
    return outline;
}

struct pgo_outline *pgo_outlines_define(struct pgo_outlines *outlines, const struct pgo_name *name,
                                        struct pgo_spot declaration, uint64_t checksum) {
    struct pgo_outline *outline = pgo_outlines_refer(outlines, name);
    outline->is_defined = true;
    if (!outline->declaration.line)
        outline->declaration = declaration;
    if (!outline->checksum)
        outline->checksum = checksum;
    outline->has_other_versions |= checksum && checksum != outline->checksum;
    return outline;
}

void pgo_outlines_absorb(struct pgo_outlines *outlines, struct pgo_outlines *part) {
    outlines->is_optimised |= part->is_optimised;
    PGO_FOREACH (item, part->all) {
        struct pgo_outline *from = *item;
        struct pgo_outline *into =
            from->is_defined ? pgo_outlines_define(outlines, from->name, from->declaration, from->checksum)
                             : pgo_outlines_refer(outlines, from->name);
        into->stands_alone |= from->stands_alone;
        into->is_profiled |= from->is_profiled;
        into->is_compiled |= from->is_compiled;
        into->has_other_versions |= from->has_other_versions;
        if (!from->first_note)
            continue;
        *(into->last_note ? &into->last_note->next : &into->first_note) = from->first_note;
        into->last_note = from->last_note;
    }
    pgo_arena_adopt(&outlines->notes, &part->notes);
}

/* Profiles */

static void note_call(struct pgo_outlines *outlines, struct pgo_outline *caller, struct pgo_location location,
                      const struct pgo_name *callee) {
    pgo_note_add(outlines, &(struct pgo_note){caller, .location = pgo_site_location(outlines, location),
                                              .kind = PGO_SITE_CALL, .callee = callee});
}

static void note_count(struct pgo_outlines *outlines, struct pgo_outline *outline,
                       struct pgo_location location, uint64_t count) {
    pgo_note_add(outlines, &(struct pgo_note){outline, .location = pgo_site_location(outlines, location),
                                              .has_count = true, .count = count});
}

static bool has_line(const struct pgo_samples *samples, struct pgo_location location) {
    return PGO_FIND(line, samples->lines, pgo_location_compare(line->location, location));
}

static void add_samples(struct pgo_outlines *outlines, const struct pgo_samples *samples) {
    struct pgo_outline *outline =
        pgo_outlines_define(outlines, samples->name, (struct pgo_spot){0}, samples->checksum);
    outline->is_profiled = true;
    if (!samples->checksum || samples->checksum == outline->checksum) {
        PGO_FOREACH (line, samples->lines)
            note_count(outlines, outline, line->location, line->count);
        PGO_FOREACH (target, samples->targets)
            note_call(outlines, outline, target->location, target->name);
        PGO_FOREACH (inlinee, samples->inlinees) {
            note_call(outlines, outline, (*inlinee)->call_site, (*inlinee)->name);
            if (!has_line(samples, (*inlinee)->call_site))
                note_count(outlines, outline, (*inlinee)->call_site, pgo_samples_entry_estimate(*inlinee));
        }
    }
    PGO_FOREACH (inlinee, samples->inlinees)
        add_samples(outlines, *inlinee);
}

void pgo_outlines_add_profiled(struct pgo_outlines *outlines, const struct pgo_function *function) {
    for (uint32_t i = 0; i < function->context.len; i++) {
        const struct pgo_frame *frame = &function->context.at[i];
        struct pgo_outline *caller = pgo_outlines_define(outlines, frame->caller, (struct pgo_spot){0}, 0);
        caller->is_profiled = true;
        note_call(outlines, caller, frame->call_site,
                  i + 1 < function->context.len ? frame[1].caller : function->samples.name);
    }
    add_samples(outlines, &function->samples);
    pgo_outlines_find(outlines, function->samples.name)->stands_alone = true;
}

/* Finished outlines */

int pgo_spot_compare(const void *left, const void *right) {
    const struct pgo_spot *a = left, *b = right;
    return PGO_COMPARE(a->line, b->line) ?: PGO_COMPARE(a->column, b->column) ?:
           (a->file && b->file ? pgo_name_compare(a->file, b->file) : PGO_COMPARE(!a->file, !b->file));
}

uint32_t pgo_outline_site_at(const struct pgo_outline *outline, struct pgo_location location) {
    uint64_t key = pgo_location_key(location);
    const struct pgo_site *found =
        PGO_FIND(site, outline->sites, PGO_COMPARE(pgo_location_key(site->location), key));
    return found ? found - outline->sites.at : PGO_NO_SITE;
}

bool pgo_outline_is_at(const struct pgo_outline *outline, struct pgo_declared landmark) {
    return landmark.line && outline->declaration.line == landmark.line &&
           (!landmark.identifier || strstr(outline->name->text, landmark.identifier->text));
}

bool pgo_outline_has_strays(const struct pgo_outline *outline) {
    PGO_FOREACH (site, outline->sites)
        if (site->trail == PGO_TRAIL_STRAYED)
            return true;
    return false;
}

uint32_t pgo_line_zero(const struct pgo_outline *outline) {
    return pgo_line_location(0, outline->declaration.line, 0, false).line_offset;
}

struct pgo_location pgo_site_along_trail(const struct pgo_site *site, const struct pgo_outline *function) {
    struct pgo_location location =
        pgo_line_location(site->spots.at[0].line, function->declaration.line, 0, false);
    location.discriminator = site->location.discriminator;
    return location;
}

uint32_t pgo_outline_site_near(const struct pgo_outline *outline, struct pgo_location location,
                               uint32_t guess) {
    enum { STEPS = 4 };
    uint64_t key = pgo_location_key(location);
    for (int step = 0, direction = 0; step < STEPS && guess < outline->sites.len; step++) {
        int order = PGO_COMPARE(key, pgo_location_key(outline->sites.at[guess].location));
        if (order == 0)
            return guess;
        if (order == -direction)
            return PGO_NO_SITE;
        guess += direction = order;
    }
    return pgo_outline_site_at(outline, location);
}

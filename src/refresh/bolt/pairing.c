#include "refresh/bolt/pairing.h"

#include "refresh/bolt/numbers.h"

static bool pair(struct pgo_routine *old, struct pgo_routine *new) {
    if (!new || old->partner || new->partner)
        return false;
    old->partner = new;
    new->partner = old;
    return true;
}

/* By name */

static bool is_told_by_number_alone(const struct pgo_name *name) {
    const char *slash = strchr(name->text, '/');
    return slash && !strchr(slash + 1, '/');
}

/* NAME/N may have passed to a namesake in another file, so NAME/FILE/N comes first. */
static void pair_namesakes(const struct pgo_build *old, const struct pgo_build *new, bool by_number) {
    PGO_FOREACH (routine, old->routines)
        PGO_FOREACH (name, routine->function->names)
            if (is_told_by_number_alone(*name) == by_number)
                pair(routine, pgo_routine_named(new, *name));
}

static void pair_by_source(const struct pgo_build *old, const struct pgo_lines *lines) {
    PGO_FOREACH (routine, old->routines)
        if (!routine->partner && pair(routine, pgo_lines_successor(lines, routine)))
            routine->is_renamed = true;
}

/* By the matcher, to which each block is a line, with hashes of its code for columns. */

struct side {
    const struct pgo_build *build;
    bool is_old;
    const struct pgo_name **labels; /* for each routine; partners have the same */
    struct pgo_outlines *outlines;
};

static void side_deinit(struct side *side) {
    g_free(side->labels);
    pgo_outlines_destroy(side->outlines);
}

/* The matcher reads symbols, and knows ".1" as a suffix. */
static void label_routines(struct side *side) {
    struct pgo_names *names = side->build->program->names;
    side->labels = g_new(const struct pgo_name *, side->build->routines.len);
    for (uint32_t i = 0; i < side->build->routines.len; i++) {
        const struct pgo_routine *routine = &side->build->routines.at[i];
        g_autofree char *label = g_strdup(
            (side->is_old && routine->partner ? routine->partner : routine)->function->fdata_name->text);
        side->labels[i] = pgo_names_intern_string(names, g_strdelimit(label, "/", '.'));
    }
}

static void mark_block(const struct side *side, const struct pgo_routine *routine, struct pgo_mark mark,
                       pgo_marks *marks) {
    const struct pgo_machine_body *body = routine->function->body;
    uint32_t opcodes = 0, place = 0;
    for (uint32_t i = body->blocks.at[mark.block].first; i < body->blocks.at[mark.block].end; i++) {
        const struct pgo_machine_instruction *instruction = &body->instructions.at[i];
        if (instruction->role == PGO_ROLE_NOP || instruction->role == PGO_ROLE_JUMP)
            continue;
        opcodes = pgo_mix32(opcodes, instruction->opcode);
        place = routine->sources[i].place ?: place;
        if (!pgo_role_is_call(instruction->role))
            continue;
        const struct pgo_routine *callee =
            instruction->is_direct ? pgo_build_direct_call(side->build, routine, i).callee : NULL;
        struct pgo_mark call = mark;
        call.kind = callee ? PGO_SITE_CALL : PGO_SITE_INDIRECT_CALL;
        call.callee = callee ? side->labels[callee - side->build->routines.at] : NULL;
        PGO_PUSH(*marks, call);
    }
    mark.spot = (struct pgo_spot){.line = 1, .column = opcodes};
    if (opcodes)
        PGO_PUSH(*marks, mark);
    mark.spot.column = place;
    if (place)
        PGO_PUSH(*marks, mark);
}

static void add_outline(const struct side *side, const struct pgo_routine *routine,
                        const struct pgo_name *label) {
    const struct pgo_machine_body *body = routine->function->body;
    uint32_t checksum = 0;
    PGO_FOREACH (instruction, body->instructions)
        checksum = instruction->role == PGO_ROLE_NOP ? checksum : pgo_mix32(checksum, instruction->opcode);
    struct pgo_outline *outline = pgo_outlines_define(side->outlines, label, (struct pgo_spot){0}, checksum);
    outline->stands_alone = true;
    outline->is_profiled = routine->traffic;
    PGO_LOCAL(pgo_marks, marks);
    for (uint32_t block = 0; block < body->blocks.len; block++)
        mark_block(side, routine,
                   (struct pgo_mark){outline, .block = block, .location = {block + 1, 0}, PGO_SITE_PLAIN},
                   &marks);
    pgo_outlines_add_body(side->outlines, &body->cfg, marks);
}

static bool has_sources(const struct pgo_routine *routine) {
    for (uint32_t i = 0; routine->sources && i < routine->function->body->instructions.len; i++)
        if (routine->sources[i].place)
            return true;
    return false;
}

/* Lines that have been matched tell all that an alignment of the blocks would. */
static bool needs_outline(const struct pgo_routine *routine, bool is_old) {
    const struct pgo_routine *partner = routine->partner;
    if (!pgo_routine_body(routine) || routine->is_aloof ||
        (partner && has_sources(routine) && has_sources(partner)))
        return false;
    return is_old ? routine->traffic != NULL : !partner || partner->traffic;
}

static struct pgo_error *outline_side(void *sides, size_t index, G_GNUC_UNUSED unsigned worker) {
    struct side *side = ((struct side **)sides)[index];
    label_routines(side);
    side->outlines = pgo_outlines_create(side->build->program->names, false, false);
    side->outlines->is_optimised = true;
    for (uint32_t i = 0; i < side->build->routines.len; i++) {
        const struct pgo_routine *routine = &side->build->routines.at[i];
        if (!pgo_outlines_refer(side->outlines, side->labels[i])->is_defined &&
            needs_outline(routine, side->is_old))
            add_outline(side, routine, side->labels[i]);
    }
    pgo_outlines_finish(side->outlines, &(struct pgo_parallel){.threads = 1});
    return NULL;
}

static void note_alignment(struct pgo_routine *routine, const struct pgo_counterpart *counterpart) {
    uint32_t old_count = routine->function->body->blocks.len,
             new_count = routine->partner->function->body->blocks.len;
    routine->aligned = g_new(uint32_t, old_count);
    for (uint32_t block = 0; block < old_count; block++) {
        uint32_t site = pgo_outline_site_at(counterpart->old, (struct pgo_location){block + 1, 0});
        struct pgo_place place =
            site == PGO_NO_SITE ? (struct pgo_place){0} : pgo_counterpart_place(counterpart, site);
        bool is_placed =
            place.site && place.function == counterpart->new && place.location.line_offset <= new_count;
        routine->aligned[block] = is_placed ? place.location.line_offset - 1 : PGO_NO_BLOCK;
    }
}

void pgo_routines_pair_by_code(const struct pgo_build *old, const struct pgo_build *new,
                               const struct pgo_lines *lines, const struct pgo_match_options *options) {
    PGO_GUARD(side_deinit)
    struct side old_side = {old, .is_old = true}, new_side = {new, .is_old = false};
    pgo_parallel_for(&options->parallel, NULL, 2, outline_side, (struct side *[]){&old_side, &new_side});
    PGO_GUARD(pgo_correspondence_deinit) struct pgo_correspondence correspondence;
    pgo_correspondence_init(&correspondence, old_side.outlines, new_side.outlines, options);

    g_autoptr(GHashTable) by_label = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < new->routines.len; i++)
        g_hash_table_insert(by_label, (void *)new_side.labels[i], &new->routines.at[i]);
    for (uint32_t i = 0; i < old->routines.len; i++) {
        struct pgo_routine *routine = &old->routines.at[i];
        const struct pgo_counterpart *counterpart = pgo_counterpart_of(&correspondence, old_side.labels[i]);
        struct pgo_routine *like =
            counterpart->new ? g_hash_table_lookup(by_label, counterpart->new->name) : NULL;
        if (!routine->partner && !(lines && pgo_lines_tell_apart(lines, routine, like)) &&
            pair(routine, like))
            routine->is_renamed = true;
        if (counterpart->old->is_defined && routine->traffic && routine->partner &&
            pgo_routine_body(routine->partner))
            note_alignment(routine, counterpart);
    }
}

struct reading {
    const struct pgo_build *new;
    struct pgo_lines *lines;
    const bool *is_chosen;
    const struct pgo_parallel *parallel;
};

static struct pgo_error *read_new(void *context, size_t half, G_GNUC_UNUSED unsigned worker) {
    const struct reading *job = context;
    return half ? pgo_lines_match(job->lines, job->is_chosen)
                : pgo_machine_read_bodies(job->new->program, job->is_chosen, job->parallel);
}

/* Those that have no past, or one with traffic. The caller frees the array. */
static bool *choose_new(const struct pgo_build *new) {
    bool *is_chosen = g_new(bool, new->routines.len + 1);
    for (uint32_t i = 0; i < new->routines.len; i++)
        is_chosen[i] = !new->routines.at[i].partner || new->routines.at[i].partner->traffic;
    return is_chosen;
}

struct pgo_error *pgo_routines_pair_by_name(const struct pgo_build *old, const struct pgo_build *new,
                                            const struct pgo_parallel *parallel) {
    pair_namesakes(old, new, false);
    pair_namesakes(old, new, true);
    g_autofree bool *is_chosen = choose_new(new);
    return pgo_machine_read_bodies(new->program, is_chosen, parallel);
}

struct pgo_error *pgo_routines_pair_by_source(const struct pgo_build *old, const struct pgo_build *new,
                                              struct pgo_lines *lines,
                                              const struct pgo_match_options *options) {
    g_autofree bool *is_chosen = choose_new(new);
    if (lines)
        pgo_lines_choose(lines, is_chosen);
    PGO_TRY(pgo_parallel_for(&options->parallel, NULL, lines ? 2 : 1, read_new,
                             &(struct reading){new, lines, is_chosen, &options->parallel}));
    if (lines)
        pair_by_source(old, lines);
    pgo_lines_trace(lines, old, new, &options->parallel);
    return NULL;
}

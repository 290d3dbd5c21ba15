#include "binary/marks.h"

#include "binary/blocks.h"
#include "binary/gcc_view.h"
#include "profile/discriminator.h"

/* The first instructions of a block tell where it is in the source; later ones have often been moved there.
 */
enum { SPOTS_PER_PROBE = 12 };

enum { INSTRUCTIONS_PER_PART = 12000 };

/* The work on one listing. */
struct body {
    struct pgo_outlines *outlines;
    const struct pgo_code *code;
    const struct pgo_name *const *names; /* for each extent */
    unsigned gcc_release;                /* 0 for LLVM's locations */
    const struct pgo_listing *listing;
    struct pgo_machine_cfg graph;
    PGO_VECTOR(struct pgo_outline *) functions; /* by scope; NULL until the scope's first instruction */
    pgo_marks marks;
    const struct pgo_cu *unit; /* or NULL */
    struct {
        uint32_t index;
        const struct pgo_name *path;
    } last_file;
};

static struct pgo_spot spot_at(struct body *body, uint32_t file, uint32_t line, uint32_t column) {
    if (body->code->detail >= PGO_DETAIL_FILES && (!body->last_file.path || file != body->last_file.index)) {
        body->last_file.index = file;
        body->last_file.path =
            pgo_dwarf_source_file(body->code->binary->dwarf, body->outlines->names, body->unit, file);
    }
    return (struct pgo_spot){body->last_file.path, line, line ? column : 0};
}

static struct pgo_spot spot_of_instruction(struct body *body, const struct pgo_instruction *instruction) {
    return spot_at(body, instruction->file, instruction->line, instruction->column);
}

static struct pgo_spot spot_of_call(struct body *body, const struct pgo_scope *callee) {
    return spot_at(body, callee->call_file, callee->call_line, callee->call_column);
}

static struct pgo_location locate_line(const struct body *body, const struct pgo_scope *scope, uint32_t line,
                                       uint32_t discriminator) {
    if (body->gcc_release)
        return pgo_gcc_location(body->gcc_release, scope, line, discriminator);
    return pgo_site_location(body->outlines, pgo_line_location(line, scope->first_line, discriminator,
                                                               body->outlines->flow_sensitive));
}

static bool repeats(const struct pgo_mark *mark, const struct pgo_mark *last) {
    return mark->kind == PGO_SITE_PLAIN && mark->copy == last->copy && mark->block == last->block &&
           mark->spot.line == last->spot.line && mark->spot.column == last->spot.column &&
           pgo_location_compare(mark->location, last->location) == 0;
}

static void add_mark(struct body *body, const struct pgo_scope *scope, uint32_t instruction,
                     struct pgo_mark mark) {
    mark.function = body->functions.at[scope->id];
    mark.copy = scope->id;
    mark.block = body->graph.block_of[instruction];
    if (body->marks.len == 0 || !repeats(&mark, &body->marks.at[body->marks.len - 1]))
        PGO_PUSH(body->marks, mark);
}

/* Defines the scope's function and its callers, and marks the inlined calls between them. */
static void enter_scope(struct body *body, const struct pgo_scope *scope, uint32_t instruction,
                        bool of_probe) {
    if (body->functions.at[scope->id])
        return;
    struct pgo_outline *function = body->functions.at[scope->id] = pgo_outlines_define(
        body->outlines, scope->name, (struct pgo_spot){scope->file, scope->first_line, 0}, scope->checksum);
    function->stands_alone |= !scope->caller;
    if (!scope->caller)
        return;
    enter_scope(body, scope->caller, instruction, of_probe);
    struct pgo_mark mark = {.kind = PGO_SITE_CALL, .callee = scope->name};
    if (!of_probe)
        mark.spot = spot_of_call(body, scope);
    if (of_probe)
        mark.location.line_offset = scope->call_line;
    else if (!body->outlines->probes)
        mark.location = locate_line(body, scope->caller, scope->call_line, scope->call_discriminator);
    else if (pgo_discriminator_is_probe(scope->call_discriminator))
        mark.location.line_offset = pgo_discriminator_probe_index(scope->call_discriminator);
    else
        return;
    add_mark(body, scope->caller, instruction, mark);
}

/* A mark with just the kind and the callee. A jump out of the extent to a function's start is a tail call. */
static struct pgo_mark classify(const struct body *body, const struct pgo_instruction *instruction) {
    const struct pgo_binary *binary = body->code->binary;
    bool is_call = instruction->flow == PGO_FLOW_CALL;
    uint64_t target;
    if (!pgo_instruction_target(body->listing, instruction, &target)) {
        bool is_tail_call = instruction->flow == PGO_FLOW_INDIRECT_JUMP;
        return (struct pgo_mark){.kind = is_call || is_tail_call ? PGO_SITE_INDIRECT_CALL : PGO_SITE_PLAIN};
    }
    const struct pgo_extent *own = body->listing->extent;
    if (!is_call && own->start < target && target < own->end)
        return (struct pgo_mark){.kind = PGO_SITE_PLAIN};
    const struct pgo_extent *callee = pgo_binary_extent_at(binary, target);
    if (callee && callee->start == target && callee->is_entry)
        return (struct pgo_mark){.kind = PGO_SITE_CALL, .callee = body->names[callee - binary->extents.at]};
    return (struct pgo_mark){.kind = is_call || !callee ? PGO_SITE_CALL : PGO_SITE_PLAIN};
}

static void mark_statement(struct body *body, const struct pgo_statement *statement) {
    enter_scope(body, statement->scope, statement->instruction, false);
    add_mark(body, statement->scope, statement->instruction,
             (struct pgo_mark){
                 .location = locate_line(body, statement->scope, statement->line, statement->discriminator),
                 .kind = PGO_SITE_PLAIN,
                 .spot = spot_at(body, statement->file, statement->line, statement->column)});
}

static void mark_lines(struct body *body) {
    for (uint32_t i = 0, next = 0; i < body->listing->instructions.len; i++) {
        while (next < body->listing->statements.len && body->listing->statements.at[next].instruction == i)
            mark_statement(body, &body->listing->statements.at[next++]);
        const struct pgo_instruction *instruction = &body->listing->instructions.at[i];
        if (!instruction->scope)
            continue;
        enter_scope(body, instruction->scope, i, false);
        if (body->outlines->probes)
            continue;
        struct pgo_mark mark = classify(body, instruction);
        mark.location = locate_line(body, instruction->scope, instruction->line, instruction->discriminator);
        mark.spot = spot_of_instruction(body, instruction);
        add_mark(body, instruction->scope, i, mark);
    }
}

/* Where the instruction is in the function `name`, which may have inlined it. Line 0 if it is not in there.
 */
static struct pgo_spot spot_within(struct body *body, const struct pgo_instruction *instruction,
                                   const struct pgo_name *name) {
    const struct pgo_scope *scope = instruction->scope;
    if (scope && scope->name == name)
        return spot_of_instruction(body, instruction);
    while (scope && scope->caller && scope->caller->name != name)
        scope = scope->caller;
    return scope && scope->caller ? spot_of_call(body, scope) : (struct pgo_spot){0};
}

/* Probes have no lines. A block probe gets those of the code up to the next probe of its function. */
static void mark_probe(struct body *body, const struct pgo_probe *probe, uint32_t end) {
    const struct pgo_instruction *instructions = body->listing->instructions.at;
    enter_scope(body, probe->scope, probe->instruction, true);
    struct pgo_mark mark = {.kind = PGO_SITE_PLAIN};
    if (probe->is_call) {
        mark = classify(body, &instructions[probe->instruction]);
        mark.kind = MAX(mark.kind, PGO_SITE_CALL);
        end = probe->instruction + 1;
    }
    mark.location.line_offset = probe->index;
    add_mark(body, probe->scope, probe->instruction, mark);
    end = MIN(end, probe->instruction + SPOTS_PER_PROBE);
    for (uint32_t i = probe->instruction;
         i < end && body->graph.block_of[i] == body->graph.block_of[probe->instruction]; i++) {
        mark.spot = spot_within(body, &instructions[i], probe->scope->name);
        if (mark.spot.line)
            add_mark(body, probe->scope, i, mark);
    }
}

static void mark_probes(struct body *body) {
    const struct pgo_listing *listing = body->listing;
    for (uint32_t i = 0; i < listing->probes.len; i++) {
        const struct pgo_probe *probe = &listing->probes.at[i], *next = probe + 1;
        while (!probe->is_call && next < listing->probes.at + listing->probes.len &&
               next->scope == probe->scope && next->is_call)
            next++;
        bool is_followed = next < listing->probes.at + listing->probes.len && next->scope == probe->scope &&
                           next->instruction >= probe->instruction;
        mark_probe(body, probe, is_followed ? next->instruction : listing->instructions.len);
    }
}

static void add_listing(struct body *body, const struct pgo_listing *listing) {
    body->listing = listing;
    body->marks.len = 0;
    body->last_file.path = NULL;
    for (body->functions.len = 0; body->functions.len < listing->scope_count;)
        PGO_PUSH(body->functions, NULL);
    const uint32_t unit = listing->extent->die.unit;
    body->unit = unit == PGO_NO_UNIT ? NULL : pgo_dwarf_unit(body->code->binary->dwarf, unit);
    pgo_machine_cfg_init(&body->graph, listing);
    mark_lines(body);
    mark_probes(body);
    pgo_outlines_add_body(body->outlines, &body->graph.cfg, body->marks);
    pgo_machine_cfg_deinit(&body->graph);
}

static void body_deinit(struct body *body) {
    PGO_FREE(body->functions);
    PGO_FREE(body->marks);
}

/* The extents are cut into parts whatever the number of threads, so that the result does not depend on it. */
struct part {
    struct pgo_span extents;
    struct pgo_outlines *outlines;
};

struct job {
    struct body like; /* what all bodies start as */
    PGO_VECTOR(struct part) parts;
};

static struct pgo_error *add_part(void *context, size_t index, G_GNUC_UNUSED unsigned worker) {
    const struct job *job = context;
    const struct part *part = &job->parts.at[index];
    PGO_GUARD(body_deinit) struct body body = job->like;
    body.outlines = part->outlines;
    for (size_t i = part->extents.first; i < part->extents.end; i++)
        if (body.code->listings[i].instructions.len)
            add_listing(&body, &body.code->listings[i]);
    return NULL;
}

void pgo_code_add_outlines(struct pgo_outlines *outlines, const struct pgo_code *code, unsigned gcc_release,
                           const struct pgo_parallel *parallel) {
    const struct pgo_binary *binary = code->binary;
    g_autofree const struct pgo_name **names = g_new(const struct pgo_name *, binary->extents.len);
    struct job job = {.like = {.code = code, .names = names, .gcc_release = gcc_release}};
    for (size_t i = 0, first = 0, instructions = 0; i < binary->extents.len; i++) {
        names[i] = pgo_extent_name(binary, &binary->extents.at[i]);
        pgo_outlines_refer(outlines, names[i]);
        instructions += code->listings[i].instructions.len;
        if (instructions < INSTRUCTIONS_PER_PART && i + 1 < binary->extents.len)
            continue;
        PGO_PUSH(job.parts, (struct part){{first, i + 1},
                                          pgo_outlines_create(outlines->names, outlines->probes,
                                                              outlines->flow_sensitive)});
        first = i + 1;
        instructions = 0;
    }
    PGO_FOREACH (alias, binary->aliases)
        pgo_outlines_refer(outlines, pgo_extent_name(binary, alias));
    pgo_parallel_for(parallel, "outlining functions", job.parts.len, add_part, &job);
    PGO_FOREACH (part, job.parts) {
        pgo_outlines_absorb(outlines, part->outlines);
        pgo_outlines_destroy(part->outlines);
    }
    PGO_FREE(job.parts);
    outlines->is_optimised = true;
}

#include "binary/machine/convert.h"

#include "base/saturate.h"
#include "binary/machine/fit.h"
#include "binary/machine/hash.h"

enum { FUNCTIONS_PER_TASK = 64 };

/* A function on its way. Until the end its record lists every block that is known, in the order of `offsets`.
 */
struct subject {
    struct pgo_bolt_function *record;
    const struct pgo_machine_body *body;   /* if it has blocks */
    const struct pgo_rewritten *rewritten; /* or else this, or neither */
    PGO_VECTOR(uint32_t) offsets;
};

struct job {
    struct pgo_conversion *conversion;
    const struct pgo_bolt_profile *fdata;
    struct pgo_bolt_profile *yaml;
    struct subject *subjects; /* for each function of the program */
    struct pgo_arena scratch;
};

static const struct pgo_rewritten *rewritten_as(const struct job *job,
                                                const struct pgo_machine_function *function) {
    const struct pgo_bolt_translation *translation = job->conversion->translation;
    return translation ? pgo_bolt_translation_part(translation, function->start) : NULL;
}

static const struct pgo_machine_function *function_named(const struct job *job, const struct pgo_name *name,
                                                         bool is_symbol) {
    return is_symbol ? pgo_machine_function_named(job->conversion->program, name) : NULL;
}

static void list_function(const struct job *job, const struct pgo_name *name, bool is_symbol,
                          bool *is_listed) {
    const struct pgo_machine_function *function = function_named(job, name, is_symbol);
    if (function && !rewritten_as(job, function))
        is_listed[pgo_machine_index(job->conversion->program, function)] = true;
}

/* llvm-bolt disassembles only the functions that a profile lists, and may then misjudge where a jump table
 * ends. Listing the owner of the next table too, with no counts, gives it the right blocks in every mode. */
static struct pgo_error *choose_functions(const struct job *job, bool *is_listed) {
    struct pgo_machine_program *program = job->conversion->program;
    PGO_FOREACH (record, job->fdata->functions) {
        list_function(job, (*record)->name, (*record)->is_symbol, is_listed);
        PGO_FOREACH (branch, (*record)->branches)
            if (branch->to.name != (*record)->name)
                list_function(job, branch->to.name, branch->to.is_symbol, is_listed);
    }
    for (bool has_grown = true; has_grown;) {
        PGO_TRY(pgo_machine_read_bodies(program, is_listed, &job->conversion->parallel));
        has_grown = false;
        for (uint32_t i = 0; i < program->functions.len; i++) {
            if (!is_listed[i] || !program->functions.at[i].body)
                continue;
            PGO_FOREACH (neighbour, program->functions.at[i].body->table_neighbours) {
                has_grown |= !is_listed[*neighbour];
                is_listed[*neighbour] = true;
            }
        }
    }
    return NULL;
}

/* Blocks without counts */

static struct pgo_bolt_block *add_block(struct job *job, struct subject *subject, uint32_t offset,
                                        struct pgo_bolt_block block) {
    PGO_PUSH_IN(&job->scratch, subject->offsets, offset);
    PGO_PUSH_IN(&job->yaml->arena, subject->record->blocks, block);
    return &subject->record->blocks.at[subject->record->blocks.len - 1];
}

static void lay_out_body(struct job *job, struct subject *subject, const struct pgo_machine_body *body) {
    struct pgo_arena *arena = &job->yaml->arena;
    subject->body = body;
    subject->record->block_count = body->blocks.len;
    PGO_RESERVE_IN(arena, subject->record->blocks, body->blocks.len);
    PGO_RESERVE_IN(&job->scratch, subject->offsets, body->blocks.len);
    for (uint32_t i = 0; i < body->blocks.len; i++) {
        const struct pgo_machine_block *code = &body->blocks.at[i];
        struct pgo_bolt_block *block =
            add_block(job, subject, code->offset,
                      (struct pgo_bolt_block){.index = i, .instruction_count = code->end - code->first});
        const struct pgo_blocks successors = pgo_neighbours(body->cfg.successors, i);
        for (uint32_t j = 0; j < successors.len && job->yaml->header.has_branches; j++)
            PGO_PUSH_IN(arena, block->successors, (struct pgo_bolt_edge){.to = successors.at[j]});
    }
}

static void lay_out_rewritten(struct job *job, struct subject *subject,
                              const struct pgo_rewritten *rewritten) {
    subject->rewritten = rewritten;
    subject->record->hash = rewritten->hash;
    subject->record->block_count = rewritten->block_count;
    PGO_FOREACH (block, rewritten->blocks)
        if (block == rewritten->blocks.at || block[-1].offset != block->offset)
            add_block(job, subject, block->offset,
                      (struct pgo_bolt_block){.index = block->index, .hash = block->hash});
}

static struct subject *subject_of(struct job *job, const struct pgo_machine_function *function) {
    struct subject *subject = &job->subjects[pgo_machine_index(job->conversion->program, function)];
    if (subject->record)
        return subject;
    subject->record = pgo_bolt_profile_function(job->yaml, function->fdata_name, true);
    subject->record->id = function->id;
    const struct pgo_rewritten *rewritten = rewritten_as(job, function);
    if (rewritten)
        lay_out_rewritten(job, subject, rewritten);
    else if (pgo_machine_graph(function))
        lay_out_body(job, subject, function->body);
    return subject;
}

/* NULL if the binary has no such function. */
static struct subject *subject_named(struct job *job, const struct pgo_name *name, bool is_symbol) {
    const struct pgo_machine_function *function = function_named(job, name, is_symbol);
    return function ? subject_of(job, function) : NULL;
}

/* Counts */

/* A position among the record's blocks, or PGO_NO_BLOCK. */
static uint32_t block_holding(const struct subject *subject, uint64_t offset) {
    if (subject->body)
        return pgo_machine_block_at(subject->body, offset);
    return PGO_PARTITION_POINT(start, subject->offsets, *start <= offset) - 1;
}

static uint32_t block_starting_at(const struct subject *subject, uint64_t offset) {
    uint32_t block = block_holding(subject, offset);
    return block != PGO_NO_BLOCK && subject->offsets.at[block] == offset ? block : PGO_NO_BLOCK;
}

/* YAML's `disc`: the number of the entry at that offset, or 0. */
static uint32_t entry_number(const struct subject *subject, uint64_t offset) {
    if (subject->rewritten) {
        PGO_FOREACH (entry, subject->rewritten->entries)
            if (*entry == offset)
                return entry - subject->rewritten->entries.at + 1;
        return 0;
    }
    const uint32_t block = block_starting_at(subject, offset);
    if (block == PGO_NO_BLOCK || !subject->body->blocks.at[block].is_entry)
        return 0;
    uint32_t number = 0;
    for (uint32_t i = 0; i < block; i++)
        number += subject->body->blocks.at[i].is_entry;
    return number;
}

static void count_arrival(struct subject *callee, const struct pgo_bolt_branch *branch,
                          bool is_from_outside) {
    if (branch->to.offset == 0) {
        pgo_accumulate(&callee->record->executions, branch->count);
        pgo_accumulate(&callee->record->external_entries, is_from_outside ? branch->count : 0);
    }
    const uint32_t block = block_starting_at(callee, branch->to.offset);
    if (block == PGO_NO_BLOCK)
        return;
    const bool is_entry = branch->to.offset == 0 || entry_number(callee, branch->to.offset);
    if (is_entry || (callee->body && callee->body->blocks.at[block].is_landing_pad))
        pgo_accumulate(&callee->record->blocks.at[block].executions, branch->count);
}

static bool may_call_at(const struct subject *subject, uint64_t offset) {
    if (!subject->body)
        return block_holding(subject, offset) != PGO_NO_BLOCK;
    const struct pgo_machine_instruction *instruction = pgo_machine_instruction_at(subject->body, offset);
    return instruction && pgo_role_may_call(instruction->role);
}

static bool count_call(struct job *job, struct subject *caller, const struct subject *callee,
                       const struct pgo_bolt_branch *branch) {
    if (!may_call_at(caller, branch->from))
        return false;
    const uint32_t block = block_holding(caller, branch->from);
    PGO_PUSH_IN(&job->yaml->arena, caller->record->blocks.at[block].calls,
                (struct pgo_bolt_call){.offset = branch->from - caller->offsets.at[block],
                                       .callee_id = callee ? callee->record->id : 0,
                                       .entry = callee ? entry_number(callee, branch->to.offset) : 0,
                                       .count = branch->count,
                                       .mispredicts = branch->mispredicts});
    return true;
}

static void add_to_edge(struct pgo_bolt_edge *edge, const struct pgo_bolt_branch *branch) {
    pgo_accumulate(&edge->count, branch->count);
    pgo_accumulate(&edge->mispredicts, branch->mispredicts);
}

static bool count_jump(const struct job *job, struct subject *subject, const struct pgo_bolt_branch *branch) {
    const struct pgo_machine_body *body = subject->body;
    const struct pgo_fit fit =
        pgo_machine_fit_jump(body, branch->from, branch->to.offset, job->fdata->header.is_translated);
    uint32_t block = pgo_machine_block_at(body, branch->from);
    for (uint32_t i = 0; i < fit.edge_count; i++) {
        add_to_edge(&subject->record->blocks.at[block]
                         .successors.at[fit.edges[i] - body->cfg.successors.firsts[block]],
                    branch);
        block = body->cfg.successors.neighbours[fit.edges[i]];
    }
    return fit.is_valid;
}

/* The old edges are not known, so any jump to the start of a block is taken for one. */
static bool count_old_jump(struct job *job, struct subject *subject, const struct pgo_bolt_branch *branch) {
    const uint32_t from = block_holding(subject, branch->from),
                   to = block_starting_at(subject, branch->to.offset);
    if (from == PGO_NO_BLOCK || to == PGO_NO_BLOCK)
        return false;
    struct pgo_bolt_block *block = &subject->record->blocks.at[from];
    /* BOLT makes jumps between the halves of a block, and reuses that of a tail call when it inverts a
     * condition. */
    if (branch->from == branch->to.offset || pgo_machine_hash_is_tail_call(block->hash))
        return true;
    const uint32_t index = subject->record->blocks.at[to].index;
    uint32_t edge = 0;
    while (edge < block->successors.len && block->successors.at[edge].to != index)
        edge++;
    if (edge == block->successors.len)
        PGO_PUSH_IN(&job->yaml->arena, block->successors, (struct pgo_bolt_edge){.to = index});
    add_to_edge(&block->successors.at[edge], branch);
    return true;
}

/* Says whether the branch fits. `source` may be NULL. */
static bool count_branch(struct job *job, struct subject *source, const struct pgo_bolt_branch *branch) {
    struct subject *target = subject_named(job, branch->to.name, branch->to.is_symbol);
    if (target && (target != source || branch->to.offset == 0))
        count_arrival(target, branch, !source);
    if (!source || source->offsets.len == 0)
        return true;
    if (target != source || (branch->to.offset == 0 && may_call_at(source, branch->from)))
        return count_call(job, source, target, branch);
    return source->body ? count_jump(job, source, branch) : count_old_jump(job, source, branch);
}

static void count_function(struct job *job, const struct pgo_bolt_function *function) {
    struct subject *subject = subject_named(job, function->name, function->is_symbol);
    PGO_FOREACH (branch, function->branches)
        job->conversion->misfits += !count_branch(job, subject, branch) || (function->is_symbol && !subject);
    PGO_FOREACH (sample, function->samples) {
        const uint32_t block = subject ? block_holding(subject, sample->offset) : PGO_NO_BLOCK;
        if (block != PGO_NO_BLOCK)
            pgo_accumulate(&subject->record->blocks.at[block].events, sample->count);
        else if (!subject || subject->offsets.len)
            job->conversion->misfits++;
    }
}

/* Keeps the entries too, and the blocks that a count leads to: they anchor BOLT's matching of a stale
 * profile. */
static void drop_cold_blocks(struct subject *subject, bool has_branches) {
    struct pgo_bolt_function *record = subject->record;
    g_autoptr(GHashTable) warm = g_hash_table_new(NULL, NULL);
    PGO_FOREACH (block, record->blocks) {
        bool is_warm = block->executions || block->events || block->calls.len ||
                       (has_branches && subject->body && subject->body->blocks.at[block->index].is_entry);
        PGO_FOREACH (edge, block->successors) {
            if (edge->count)
                g_hash_table_add(warm, GUINT_TO_POINTER(edge->to));
            is_warm |= edge->count != 0;
        }
        if (is_warm)
            g_hash_table_add(warm, GUINT_TO_POINTER(block->index));
    }
    PGO_FILTER(block, record->blocks, g_hash_table_contains(warm, GUINT_TO_POINTER(block->index)));
}

static void add_hashes(const struct subject *subject) {
    subject->record->hash = pgo_machine_function_hash(subject->body, false);
    g_autofree uint64_t *hashes = pgo_machine_block_hashes(subject->body);
    PGO_FOREACH (block, subject->record->blocks)
        block->hash = hashes[block->index];
}

static struct pgo_error *finish_span(void *context, struct pgo_span span, G_GNUC_UNUSED unsigned worker) {
    const struct job *job = context;
    for (struct subject *subject = job->subjects + span.first; subject < job->subjects + span.end;
         subject++) {
        if (!subject->record)
            continue;
        drop_cold_blocks(subject, job->fdata->header.has_branches);
        if (subject->body && !job->conversion->omits_hashes)
            add_hashes(subject);
    }
    return NULL;
}

static void fill_header(const struct job *job) {
    const struct pgo_elf *elf = job->conversion->program->elf;
    struct pgo_bolt_profile *yaml = job->yaml;
    yaml->header.has_branches = job->fdata->header.has_branches;
    yaml->header.events = pgo_bolt_string(&yaml->arena, job->fdata->header.events);
    yaml->header.binary_name = pgo_bolt_string(&yaml->arena, elf->file.path);
    yaml->header.origin = "pgokit";
    if (pgo_build_id_is_known(&elf->build_id))
        yaml->header.build_id = pgo_bolt_string(&yaml->arena, pgo_build_id_text(&elf->build_id).text);
}

struct pgo_error *pgo_bolt_to_yaml(struct pgo_conversion *conversion, const struct pgo_bolt_profile *fdata,
                                   struct pgo_bolt_profile **ret) {
    const uint32_t function_count = conversion->program->functions.len;
    g_autofree struct subject *subjects = g_new0(struct subject, function_count + 1);
    struct job job = {.conversion = conversion, .fdata = fdata, .subjects = subjects};
    g_autofree bool *is_listed = g_new0(bool, function_count + 1);
    PGO_TRY(choose_functions(&job, is_listed));
    job.yaml = pgo_bolt_profile_create(fdata->names, PGO_BOLT_YAML);
    fill_header(&job);
    conversion->misfits = 0;
    PGO_FOREACH (function, fdata->functions)
        count_function(&job, *function);
    for (uint32_t i = 0; i < function_count; i++)
        if (is_listed[i])
            subject_of(&job, &conversion->program->functions.at[i]);
    pgo_parallel_for_spans(&conversion->parallel, NULL, function_count, FUNCTIONS_PER_TASK, finish_span,
                           &job);
    pgo_arena_deinit(&job.scratch);
    pgo_bolt_profile_normalize(job.yaml);
    *ret = job.yaml;
    return NULL;
}

#include "refresh/bolt/records.h"

#include "base/saturate.h"
#include "binary/machine/convert.h"
#include "binary/machine/fit.h"
#include "binary/machine/hash.h"
#include "refresh/bolt/refresh.h"

/* perf2bolt writes a few records that even BOLT finds no place for. */
static const double MAX_SHARE_OF_MISFITS = 0.05;

/* Loading */

struct loader {
    struct pgo_build *build;
    const struct pgo_bolt_header *header; /* of YAML */
    bool is_converted;                    /* from fdata, with this very binary */
    GHashTable *by_id;
};

static uint64_t count_records(const struct pgo_bolt_function *function) {
    uint64_t count = (uint64_t)function->branches.len + function->samples.len;
    PGO_FOREACH (block, function->blocks)
        count += (uint64_t)block->successors.len + block->calls.len + (block->events != 0);
    return count;
}

/* Where the hash cannot be known, the edges will tell. */
static bool is_same_code(const struct pgo_bolt_header *header, const struct pgo_bolt_function *record,
                         const struct pgo_machine_body *body) {
    return record->block_count == body->blocks.len &&
           (header->uses_std_hash || body->doubt || body->obstacle ||
            record->hash == pgo_machine_function_hash(body, header->is_dfs_order));
}

static void add_taken(struct pgo_taken *sum, uint64_t count, uint64_t mispredicts) {
    pgo_accumulate(&sum->count, count);
    pgo_accumulate(&sum->mispredicts, mispredicts);
}

/* `blocks` has the block for each of YAML's numbers. Returns the misfits. */
static uint64_t load_block(const struct loader *loader, struct pgo_routine *routine,
                           const struct pgo_bolt_block *record, pgo_block_order blocks) {
    const struct pgo_machine_body *body = routine->function->body;
    struct pgo_traffic *traffic = routine->traffic;
    if (record->index >= blocks.len)
        return 1 + record->successors.len + record->calls.len;
    uint32_t block = blocks.at[record->index];
    uint64_t misfits = 0;
    traffic->blocks[block] = loader->header->has_branches ? record->executions : record->events;
    PGO_FOREACH (edge, record->successors) {
        struct pgo_fit fit = edge->to < blocks.len ? pgo_machine_fit_edge(body, block, blocks.at[edge->to])
                                                   : (struct pgo_fit){0};
        misfits += !fit.is_valid;
        for (uint32_t i = 0; i < fit.edge_count; i++)
            add_taken(&traffic->edges[fit.edges[i]], edge->count, edge->mispredicts);
    }
    PGO_FOREACH (call, record->calls) {
        const struct pgo_machine_instruction *instruction =
            pgo_machine_instruction_at(body, (uint64_t)body->blocks.at[block].offset + call->offset);
        if (!instruction || !pgo_role_may_call(instruction->role)) {
            misfits++;
            continue;
        }
        struct pgo_call_count count = {
            instruction - body->instructions.at,
            .callee = g_hash_table_lookup(loader->by_id, GUINT_TO_POINTER(call->callee_id))};
        if (instruction->is_direct)
            count = pgo_build_direct_call(loader->build, routine, count.instruction);
        count.taken = (struct pgo_taken){call->count, call->mispredicts};
        PGO_PUSH(traffic->calls, count);
    }
    return misfits;
}

static int by_instruction(const void *left, const void *right) {
    const struct pgo_call_count *a = left, *b = right;
    return PGO_COMPARE(a->instruction, b->instruction) ?: PGO_COMPARE((uintptr_t)a->callee, (uintptr_t)b->callee) ?: PGO_COMPARE(a->taken.count, b->taken.count);
}

/* A branch stack starts and ends anywhere, so what enters a block is only roughly what leaves it. */
static void count_blocks(const struct pgo_routine *routine) {
    const struct pgo_machine_body *body = routine->function->body;
    const struct pgo_traffic *traffic = routine->traffic;
    for (uint32_t edge = 0; edge < pgo_edge_count(&body->cfg); edge++)
        pgo_accumulate(&traffic->blocks[body->cfg.successors.neighbours[edge]], traffic->edges[edge].count);
    for (uint32_t block = 0; block < body->blocks.len; block++) {
        uint64_t leaving = pgo_routine_block_samples(routine, block, true);
        traffic->blocks[block] = MAX(traffic->blocks[block], leaving);
    }
    PGO_FOREACH (call, traffic->calls) {
        uint64_t *count =
            &traffic->blocks[pgo_machine_block_at(body, body->instructions.at[call->instruction].offset)];
        *count = MAX(*count, call->taken.count);
    }
}

/* Returns the misfits. */
static uint64_t load_function(const struct loader *loader, const struct pgo_bolt_function *record) {
    struct pgo_routine *routine = pgo_routine_named(loader->build, record->name);
    if (!routine)
        return count_records(record);
    routine->other_entries = record->executions;
    const struct pgo_machine_body *body = pgo_routine_body(routine);
    if (!body)
        return 0;
    if (routine->traffic || !(loader->is_converted || is_same_code(loader->header, record, body)))
        return count_records(record);
    PGO_LOCAL(pgo_block_order, blocks);
    blocks = pgo_machine_block_order(body, loader->header->is_dfs_order);
    uint64_t misfits = 0;
    struct pgo_traffic *traffic = pgo_routine_clear(routine);
    PGO_FOREACH (block, record->blocks)
        misfits += load_block(loader, routine, block, blocks);
    PGO_SORT(traffic->calls, by_instruction);
    if (loader->header->has_branches) {
        traffic->blocks[0] = MAX(traffic->blocks[0], record->executions);
        count_blocks(routine);
    }
    return misfits;
}

static struct pgo_error *read_bodies(const struct pgo_build *build, const struct pgo_bolt_profile *yaml,
                                     const struct pgo_parallel *parallel) {
    g_autofree bool *is_chosen = g_new0(bool, build->routines.len + 1);
    PGO_FOREACH (record, yaml->functions) {
        const struct pgo_routine *routine = pgo_routine_named(build, (*record)->name);
        if (routine)
            is_chosen[routine - build->routines.at] = true;
    }
    return pgo_machine_read_bodies(build->program, is_chosen, parallel);
}

static uint64_t load_yaml(struct pgo_build *build, const struct pgo_bolt_profile *yaml, bool is_converted) {
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    PGO_FOREACH (record, yaml->functions)
        if ((*record)->id)
            g_hash_table_insert(by_id, GUINT_TO_POINTER((*record)->id),
                                pgo_routine_named(build, (*record)->name));
    uint64_t misfits = 0;
    PGO_FOREACH (record, yaml->functions)
        misfits += load_function(&(struct loader){build, &yaml->header, is_converted, by_id}, *record);
    pgo_build_count_entries(build);
    PGO_FOREACH (routine, build->routines)
        routine->other_entries -= MIN(routine->other_entries, routine->entries);
    return misfits;
}

static struct pgo_error *check_readable(const struct pgo_build *build,
                                        const struct pgo_bolt_profile *profile) {
    uint64_t total = 0, unread = 0, most = 0;
    const struct pgo_machine_function *hottest = NULL;
    PGO_FOREACH (record, profile->functions) {
        const struct pgo_machine_function *function =
            pgo_machine_function_named(build->program, (*record)->name);
        const uint64_t samples = pgo_bolt_function_samples(*record);
        pgo_accumulate(&total, samples);
        if (!function || pgo_machine_graph(function))
            continue;
        pgo_accumulate(&unread, samples);
        hottest = samples > most ? function : hottest;
        most = MAX(most, samples);
    }
    if (!hottest || (double)unread <= PGO_MAX_SHARE_LOST * (double)total)
        return NULL;
    return pgo_error_advise(
        pgo_error_create("%s: nearly all samples are in functions without a CFG, such as %s: %s",
                         build->elf.file.path, hottest->fdata_name->text,
                         hottest->body->obstacle ?: hottest->body->doubt ?: "it is empty"),
        "`pgokit check --against` lists them; mostly it helps to link with -Wl,--emit-relocs, and record again");
}

struct pgo_error *pgo_build_load(struct pgo_build *build, const struct pgo_bolt_profile *profile,
                                 const struct pgo_parallel *parallel, uint64_t *misfits) {
    struct pgo_conversion conversion = {
        .program = build->program, .parallel = *parallel, .omits_hashes = true};
    PGO_OWNED(pgo_bolt_profile) *converted = NULL;
    PGO_TRY(profile->header.form == PGO_BOLT_FDATA ? pgo_bolt_to_yaml(&conversion, profile, &converted)
                                                   : read_bodies(build, profile, parallel));
    *misfits = conversion.misfits + load_yaml(build, converted ?: profile, converted);
    uint64_t records = 0;
    PGO_FOREACH (function, profile->functions)
        records += count_records(*function);
    if ((double)*misfits <= MAX_SHARE_OF_MISFITS * (double)records)
        return check_readable(build, profile);
    return pgo_error_advise(
        pgo_error_create(
            "%s: not the binary that the profile was made from: it has no place for %.0f%% of the records",
            build->elf.file.path, MIN(100, 100 * (double)*misfits / (double)records)),
        "give --old the build that was recorded");
}

/* Writing */

struct writer {
    struct pgo_bolt_profile *profile;
    struct pgo_bolt_place unknown;
};

static struct pgo_bolt_place place_in(const struct writer *writer, const struct pgo_routine *routine,
                                      uint32_t offset) {
    return routine ? (struct pgo_bolt_place){routine->function->fdata_name, offset, true} : writer->unknown;
}

static struct pgo_bolt_function *function_at(const struct writer *writer, struct pgo_bolt_place place) {
    return pgo_bolt_profile_function(writer->profile, place.name, place.is_symbol);
}

static void add_branch(const struct writer *writer, struct pgo_bolt_place from, struct pgo_bolt_place to,
                       struct pgo_taken taken) {
    if (taken.count == 0)
        return;
    struct pgo_bolt_function *function = function_at(writer, from);
    PGO_PUSH_IN(&writer->profile->arena, function->branches,
                (struct pgo_bolt_branch){from.offset, to, taken.count, taken.mispredicts});
}

static void add_block(const struct writer *writer, const struct pgo_routine *routine, uint32_t block) {
    const struct pgo_machine_body *body = routine->function->body;
    const struct pgo_adjacency successors = body->cfg.successors;
    const struct pgo_bolt_place start = place_in(writer, routine, body->blocks.at[block].offset);
    const uint64_t count = routine->traffic->blocks[block];
    if (count && !writer->profile->header.has_branches) {
        struct pgo_bolt_function *function = function_at(writer, start);
        PGO_PUSH_IN(&writer->profile->arena, function->samples,
                    (struct pgo_bolt_sample){start.offset, count});
        return;
    }
    if (body->blocks.at[block].is_landing_pad)
        add_branch(writer, writer->unknown, start, (struct pgo_taken){.count = count});
    for (uint32_t edge = successors.firsts[block]; edge < successors.firsts[block + 1]; edge++) {
        uint32_t to = successors.neighbours[edge];
        add_branch(writer, place_in(writer, routine, pgo_machine_edge_source(body, block, to)),
                   place_in(writer, routine, body->blocks.at[to].offset), routine->traffic->edges[edge]);
    }
}

struct pgo_bolt_profile *pgo_build_records(const struct pgo_build *build,
                                           const struct pgo_bolt_header *like) {
    struct pgo_names *names = build->program->names;
    const struct writer writer = {pgo_bolt_profile_create(names, PGO_BOLT_FDATA),
                                  {.name = pgo_names_intern_string(names, PGO_BOLT_UNKNOWN)}};
    writer.profile->header.has_branches = like->has_branches;
    writer.profile->header.is_translated = like->is_translated;
    writer.profile->header.events = pgo_bolt_string(&writer.profile->arena, like->events);
    PGO_FOREACH (routine, build->routines) {
        if (like->has_branches)
            add_branch(&writer, writer.unknown, place_in(&writer, routine, 0),
                       (struct pgo_taken){.count = routine->other_entries});
        if (!routine->traffic)
            continue;
        const struct pgo_machine_body *body = routine->function->body;
        for (uint32_t block = 0; block < body->blocks.len; block++)
            add_block(&writer, routine, block);
        PGO_FOREACH (call, routine->traffic->calls)
            add_branch(&writer, place_in(&writer, routine, body->instructions.at[call->instruction].offset),
                       place_in(&writer, call->callee, call->callee_offset), call->taken);
    }
    pgo_bolt_profile_normalize(writer.profile);
    return writer.profile;
}

#include "gen/bolt.h"

#include "base/saturate.h"
#include "binary/machine/convert.h"
#include "binary/machine/fit.h"
#include "gen/bolt_detours.h"
#include "gen/machine.h"

/* What is gathered for a function of the binary. */
struct account {
    struct pgo_bolt_function *record;
    const struct pgo_rewritten *rewritten;
    /* How often control ran on into the next block: for each block or, if it was rewritten, each landmark. */
    uint64_t *fall_throughs;
};

struct job {
    struct pgo_machine_program *program;
    struct pgo_bolt_translation translation;
    pgo_detours detours;
    struct account *accounts; /* for each function */
    struct pgo_bolt_profile *profile;
    struct pgo_gen_tally *tally;
};

static void job_deinit(struct job *job) {
    for (uint32_t i = 0; job->accounts && i < job->program->functions.len; i++)
        g_free(job->accounts[i].fall_throughs);
    g_free(job->accounts);
    PGO_FREE(job->detours);
    pgo_bolt_profile_destroy(job->profile);
    pgo_bolt_translation_deinit(&job->translation);
    pgo_machine_program_destroy(job->program);
}

/* Places */

struct place {
    const struct pgo_machine_function *function; /* NULL if there is none */
    uint32_t offset;
};

static struct place locate(const struct job *job, uint32_t file_offset) {
    const uint64_t vaddr = pgo_machine_vaddr(job->program->elf, file_offset);
    const struct pgo_machine_function *function = vaddr ? pgo_machine_function_at(job->program, vaddr) : NULL;
    return (struct place){function, function ? vaddr - function->start : 0};
}

static struct account *account_of(const struct job *job, const struct pgo_machine_function *function) {
    return &job->accounts[pgo_machine_index(job->program, function)];
}

static struct pgo_decoded decode(struct place place) {
    return pgo_x86_decode(place.function->bytes + place.offset, place.function->reach - place.offset);
}

/* The same place in the binary that BOLT read. */
static struct place translate(const struct job *job, struct place place, bool is_source) {
    const struct pgo_rewritten *part = place.function ? account_of(job, place.function)->rewritten : NULL;
    if (!part)
        return place;
    return (struct place){pgo_machine_function_at(job->program, part->whole_start) ?: place.function,
                          pgo_old_offset(part, place.offset, is_source)};
}

static struct pgo_bolt_place spell(const struct job *job, struct place place) {
    if (place.function)
        return (struct pgo_bolt_place){place.function->fdata_name, place.offset, true};
    return (struct pgo_bolt_place){.name = pgo_names_intern_string(job->profile->names, PGO_BOLT_UNKNOWN)};
}

static struct pgo_bolt_function *record_of(const struct job *job, struct place place) {
    const struct pgo_bolt_place spelling = spell(job, place);
    if (!place.function)
        return pgo_bolt_profile_function(job->profile, spelling.name, false);
    struct account *account = account_of(job, place.function);
    return account->record = account->record ?: pgo_bolt_profile_function(job->profile, spelling.name, true);
}

static void add_record(const struct job *job, struct place from, struct place to, uint64_t count,
                       uint64_t mispredicts) {
    from = translate(job, from, true);
    to = translate(job, to, false);
    struct pgo_bolt_function *record = record_of(job, from);
    const struct pgo_detour *detour =
        from.function && from.function == to.function
            ? pgo_detour_of(job->detours, from.function->start, from.offset, to.offset)
            : NULL;
    if (detour) {
        const struct place dropped = {from.function, detour->next};
        PGO_PUSH_IN(&job->profile->arena, record->branches,
                    (struct pgo_bolt_branch){detour->last, spell(job, dropped), count, 0});
        from = dropped;
    }
    PGO_PUSH_IN(&job->profile->arena, record->branches,
                (struct pgo_bolt_branch){from.offset, spell(job, to), count, mispredicts});
}

/* Ranges */

static uint64_t *fall_throughs_of(struct account *account, uint32_t count) {
    return account->fall_throughs = account->fall_throughs ?: g_new0(uint64_t, count);
}

/* A call does not end a block, but may be the last instruction of one. Its return then lands on the next
 * block, and the edge between the two has been taken. */
static bool resumes_after_call(const struct pgo_machine_body *body, uint32_t block, uint32_t offset,
                               bool is_return, bool is_from_elsewhere) {
    const struct pgo_machine_block *start = &body->blocks.at[block];
    if (block == 0 || start->offset != offset || pgo_machine_last(body, block - 1)->role != PGO_ROLE_CALL)
        return false;
    return is_return || (is_from_elsewhere && !start->is_entry && !start->is_landing_pad);
}

/* Some recorders miss a jump to the very next instruction, so any edge to the next block will do. */
static enum pgo_range_fate run_through_blocks(struct account *account, const struct pgo_machine_body *body,
                                              uint32_t first, uint32_t last, uint64_t count) {
    for (uint32_t block = first; block < last; block++)
        if (pgo_machine_edge(body, block, block + 1) == PGO_NO_EDGE)
            return PGO_RANGE_IMPOSSIBLE;
    for (uint32_t block = first; block < last; block++)
        pgo_accumulate(&fall_throughs_of(account, body->blocks.len)[block], count);
    return PGO_RANGE_USED;
}

/* Some processors repeat an entry of the branch stack. The range between the two copies is not a real one. */
static bool can_run_straight(struct place at, uint32_t end) {
    while (at.offset < end) {
        const struct pgo_decoded decoded = decode(at);
        if ((decoded.flow == PGO_FLOW_JUMP && decoded.displacement) || decoded.flow == PGO_FLOW_RETURN)
            return false;
        at.offset += decoded.size;
    }
    return at.offset == end;
}

static enum pgo_range_fate run_through_landmarks(struct account *account, struct place start, uint32_t end,
                                                 bool is_return, uint64_t count) {
    const struct pgo_rewritten *part = account->rewritten;
    if (!can_run_straight(start, end))
        return PGO_RANGE_IMPOSSIBLE;
    const uint32_t last = pgo_landmarks_up_to(part, end);
    for (uint32_t i = pgo_landmarks_up_to(part, start.offset - (is_return && start.offset)); i < last; i++)
        pgo_accumulate(&fall_throughs_of(account, part->landmarks.len)[i], count);
    return PGO_RANGE_USED;
}

static enum pgo_range_fate count_range(const struct job *job, const struct pgo_trace *trace,
                                       struct place source, struct place start, bool is_return) {
    const struct place end = locate(job, trace->next_from);
    if (!start.function || !end.function)
        return PGO_RANGE_NO_DEBUG_INFO;
    if (start.function != end.function || start.offset > end.offset)
        return PGO_RANGE_IMPOSSIBLE;
    struct account *account = account_of(job, start.function);
    if (account->rewritten)
        return run_through_landmarks(account, start, end.offset, is_return, trace->count);
    const struct pgo_machine_body *body = pgo_machine_graph(start.function);
    if (!body)
        return start.function->is_stub ? PGO_RANGE_USED : PGO_RANGE_NO_CFG;
    const uint32_t first = pgo_machine_block_at(body, start.offset),
                   last = pgo_machine_block_at(body, end.offset);
    if (last == PGO_NO_BLOCK)
        return PGO_RANGE_IMPOSSIBLE;
    const bool is_from_elsewhere = trace->from != PGO_NO_BRANCH && source.function != start.function;
    return run_through_blocks(
        account, body, first - resumes_after_call(body, first, start.offset, is_return, is_from_elsewhere),
        last, trace->count);
}

static void record_block_fall_throughs(const struct job *job, const struct pgo_machine_function *function) {
    const uint64_t *counts = account_of(job, function)->fall_throughs;
    const struct pgo_machine_body *body = function->body;
    for (uint32_t block = 0; block < body->blocks.len; block++)
        if (counts[block])
            add_record(job, (struct place){function, pgo_machine_last(body, block)->offset},
                       (struct place){function, body->blocks.at[block + 1].offset}, counts[block], 0);
}

/* Here a count belongs to the landmark that was reached. Where blocks have become empty, several share an
 * offset. */
static void record_landmark_fall_throughs(const struct job *job,
                                          const struct pgo_machine_function *function) {
    const struct account *account = account_of(job, function);
    const struct pgo_landmark *before = NULL;
    PGO_FOREACH (landmark, account->rewritten->landmarks) {
        if (landmark->is_branch || (before && before->offset == landmark->offset))
            continue;
        const uint64_t count = account->fall_throughs[landmark - account->rewritten->landmarks.at];
        if (before && count)
            add_record(job, (struct place){function, before->offset},
                       (struct place){function, landmark->offset}, count, 0);
        before = landmark;
    }
}

/* Branches */

/* An interrupt or a signal looks like a branch from any instruction. A single record of one would make BOLT
 * discard the function's whole profile. */
static bool is_real_branch(struct place from, struct place to) {
    if (!from.function)
        return true;
    const struct pgo_machine_body *body = pgo_machine_graph(from.function);
    if (body && from.function == to.function)
        return pgo_machine_fit_jump(body, from.offset, to.offset, false).is_valid;
    if (body)
        return pgo_machine_fits_exit(body, from.offset);
    const enum pgo_flow flow = decode(from).flow;
    return flow != PGO_FLOW_NONE && flow != PGO_FLOW_TRAP;
}

/* The traces of one branch. Returns make no records: BOLT wants only the calls. */
static void count_branch(const struct job *job, const struct pgo_trace *traces, const struct pgo_trace *end) {
    const struct place from = locate(job, traces->from), to = locate(job, traces->to);
    const bool is_return =
        traces->from == PGO_UNCOUNTED_RETURN || (from.function && decode(from).flow == PGO_FLOW_RETURN);
    uint64_t count = 0, mispredicts = 0;
    for (const struct pgo_trace *trace = traces; trace < end; trace++) {
        pgo_accumulate(&count, trace->count);
        pgo_accumulate(&mispredicts, trace->mispredicts);
        if (trace->to != PGO_OUTSIDE && trace->next_from != PGO_OUTSIDE)
            pgo_accumulate(&job->tally->ranges[count_range(job, trace, from, to, is_return)], trace->count);
    }
    if (is_return || !pgo_trace_has_branch(traces) || (!from.function && !to.function))
        return;
    if (is_real_branch(from, to))
        add_record(job, from, to, count, mispredicts);
    else
        pgo_accumulate(&job->tally->ranges[PGO_RANGE_IMPOSSIBLE], count);
}

static void count_traces(const struct job *job, const pgo_traces *traces) {
    const struct pgo_trace *const end = traces->at + traces->len;
    for (const struct pgo_trace *first = traces->at, *next = first; first < end; first = next) {
        while (next < end && next->from == first->from && next->to == first->to)
            next++;
        count_branch(job, first, next);
    }
    PGO_FOREACH (function, job->program->functions) {
        const struct account *account = account_of(job, function);
        if (account->fall_throughs)
            (account->rewritten ? record_landmark_fall_throughs : record_block_fall_throughs)(job, function);
    }
}

/* fdata can hold a sample in any function, and YAML only one in a block. */
static enum pgo_range_fate fate_of_hit(const struct job *job, struct place place, enum pgo_bolt_form form) {
    if (!place.function)
        return PGO_RANGE_NO_DEBUG_INFO;
    const bool has_blocks = pgo_machine_graph(place.function) || account_of(job, place.function)->rewritten;
    return has_blocks || form == PGO_BOLT_FDATA ? PGO_RANGE_USED : PGO_RANGE_NO_CFG;
}

static void count_hits(const struct job *job, const struct pgo_counts *counts, enum pgo_bolt_form form) {
    PGO_FOREACH (hit, counts->hits) {
        const struct place place = translate(job, locate(job, hit->offset), false);
        const enum pgo_range_fate fate = fate_of_hit(job, place, form);
        pgo_accumulate(&job->tally->ranges[fate], hit->count);
        if (fate != PGO_RANGE_USED)
            continue;
        struct pgo_bolt_function *record = record_of(job, place);
        PGO_PUSH_IN(&job->profile->arena, record->samples,
                    (struct pgo_bolt_sample){place.offset, hit->count});
    }
}

/* The whole job */

static struct pgo_error *open_program(struct job *job, const struct pgo_elf *elf, struct pgo_names *names) {
    if (elf->machine != EM_X86_64)
        return pgo_error_advise(
            pgo_error_create("%s: pgokit makes BOLT profiles only for x86-64", elf->file.path),
            "use perf2bolt for this binary");
    PGO_TRY(pgo_machine_program_create(elf, names, &job->program));
    if (job->program->is_bolted)
        PGO_TRY(pgo_bolt_translation_init(&job->translation, elf));
    job->detours = pgo_detours_find(job->program, &job->translation);
    job->accounts = g_new0(struct account, job->program->functions.len + 1);
    PGO_FOREACH (function, job->program->functions)
        account_of(job, function)->rewritten = pgo_bolt_translation_part(&job->translation, function->start);
    return NULL;
}

static void choose(const struct job *job, uint32_t file_offset, bool *is_chosen) {
    const struct pgo_machine_function *function = locate(job, file_offset).function;
    if (function && !account_of(job, function)->rewritten)
        is_chosen[pgo_machine_index(job->program, function)] = true;
}

static struct pgo_error *read_bodies(const struct job *job, const struct pgo_counts *counts,
                                     const struct pgo_parallel *parallel) {
    g_autofree bool *is_chosen = g_new0(bool, job->program->functions.len + 1);
    PGO_FOREACH (trace, counts->traces) {
        choose(job, trace->from, is_chosen);
        choose(job, trace->to, is_chosen);
    }
    if (counts->traces.len == 0)
        PGO_FOREACH (hit, counts->hits)
            choose(job, hit->offset, is_chosen);
    return pgo_machine_read_bodies(job->program, is_chosen, parallel);
}

static struct pgo_error *convert(struct job *job, const struct pgo_parallel *parallel) {
    struct pgo_conversion conversion = {
        .program = job->program, .translation = &job->translation, .parallel = *parallel};
    PGO_OWNED(pgo_bolt_profile) *fdata = g_steal_pointer(&job->profile);
    return pgo_bolt_to_yaml(&conversion, fdata, &job->profile);
}

struct pgo_error *pgo_gen_bolt(const struct pgo_elf *elf, const struct pgo_counts *counts,
                               const struct pgo_bolt_gen_options *options, struct pgo_names *names,
                               struct pgo_gen_tally *tally, struct pgo_bolt_profile **ret) {
    PGO_GUARD(job_deinit)
    struct job job = {.profile = pgo_bolt_profile_create(names, PGO_BOLT_FDATA), .tally = tally};
    PGO_TRY(open_program(&job, elf, names));
    struct pgo_bolt_header *header = &job.profile->header;
    header->is_translated = job.program->is_bolted;
    header->has_branches = counts->traces.len;
    if (header->has_branches || options->form == PGO_BOLT_YAML)
        PGO_TRY(read_bodies(&job, counts, &options->parallel));
    if (header->has_branches) {
        count_traces(&job, &counts->traces);
    } else {
        header->events = pgo_bolt_string(&job.profile->arena, options->event);
        count_hits(&job, counts, options->form);
    }
    pgo_bolt_profile_normalize(job.profile);
    if (options->form == PGO_BOLT_YAML)
        PGO_TRY(convert(&job, &options->parallel));
    if (!pgo_bolt_profile_has_counts(job.profile))
        return pgo_error_advise(
            pgo_error_create("%s: no usable sample: none is in a function that BOLT can read",
                             elf->file.path),
            "link with -Wl,--emit-relocs, record for longer, and name the very build that was recorded");
    *ret = g_steal_pointer(&job.profile);
    return NULL;
}

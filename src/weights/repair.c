/* Does for the module's part of a profile what `refresh` does for a whole one. */
#include "ir/helper/describe.h"
#include "ir/helper/read.h"
#include "ir/ir.h"
#include "match/remap.h"
#include "weights/annotation.h"

enum { MAX_FOLDED_LINES = 3, SITES_PER_FOLDED_LINE = 50 };

static struct pgo_outlines *create_outlines(const struct pgo_annotation *job) {
    return pgo_outlines_create(job->names, job->traits.probes, job->traits.flow_sensitive);
}

static bool has_orphans(const struct pgo_annotation *job, const struct pgo_outlines *old) {
    PGO_FOREACH (outline, old->all)
        if ((*outline)->is_profiled && !g_hash_table_contains(job->functions, (*outline)->name))
            return true;
    return false;
}

/* Whether the profile has counts near the top of the function, on a line that no instruction has. */
static bool may_count_brace(const struct pgo_outline *old, const struct pgo_ir_body *body) {
    enum { NEAR = 64 };
    uint64_t unexplained = 0;
    PGO_FOREACH (site, old->sites)
        if (site->location.line_offset && site->location.line_offset < NEAR)
            unexplained |= UINT64_C(1) << site->location.line_offset;
    for (uint32_t block = 0; unexplained && block < body->cfg.block_count; block++) {
        PGO_FOREACH (instruction, body->blocks[block].instructions) {
            uint32_t offset = instruction->location.line - body->function->line;
            if (offset < NEAR && instruction->location.function == body->function)
                unexplained &= ~(UINT64_C(1) << offset);
        }
    }
    return unexplained;
}

static struct pgo_error *outline_module(struct pgo_annotation *job, const struct pgo_outlines *old,
                                        struct pgo_outlines *new) {
    /* Any function could be the one that an orphan has become. */
    bool seeks_names = has_orphans(job, old);
    if (seeks_names) {
        PGO_TRY(pgo_ir_read_all_bodies(&job->module));
        if (job->traits.probes)
            pgo_ir_read_probe_descriptors(&job->module);
    }
    PGO_FOREACH (function, job->module.functions) {
        const struct pgo_outline *profiled =
            (*function)->body && !job->traits.probes ? pgo_outlines_find(old, (*function)->name) : NULL;
        if (profiled ? may_count_brace(profiled, (*function)->body) : seeks_names && !job->traits.probes)
            pgo_ir_read_scope_line(&job->module, *function);
    }
    PGO_GUARD(pgo_buffer_deinit) struct pgo_buffer description = {0};
    pgo_ir_describe(&job->module, job->keys, &description);
    PGO_TRY(pgo_ir_receive_outlines(new, job->unit.path, description.at, description.len));
    pgo_outlines_finish(new, &job->parallel);
    return NULL;
}

/* The early passes fold some branches away, whose lines later ones bring back. If no record of a function has
 * moved, a few that find no place are such lines, and no sign of a change. */
static void overlook_folded_lines(const struct pgo_correspondence *correspondence) {
    for (uint32_t i = 0; i < correspondence->old->all.len; i++) {
        struct pgo_counterpart *each = &correspondence->counterparts[i];
        if (each->standing == PGO_FUNCTION_FOUND && !each->placement.moved &&
            each->placement.lost <= MAX_FOLDED_LINES + each->old->sites.len / SITES_PER_FOLDED_LINE)
            pgo_placement_deinit(&each->placement);
    }
}

static void note_outcome(struct pgo_annotation *job, const struct pgo_counterpart *counterpart,
                         const uint64_t *samples) {
    if (counterpart->standing != PGO_FUNCTION_UNCHECKED && counterpart->standing != PGO_FUNCTION_MISSING)
        pgo_accumulate(&job->report->lost_samples, samples[PGO_FATE_LOST]);
    const struct pgo_ir_function *function =
        pgo_annotation_definition(job, pgo_counterpart_name(counterpart));
    if (!function || !counterpart->old->is_profiled)
        return;
    uint64_t recovered = pgo_saturating_add(samples[PGO_FATE_MOVED], samples[PGO_FATE_RENAMED]);
    if (function->name != counterpart->old->name)
        pgo_annotation_note(
            job, (struct pgo_step){PGO_STEP_RENAMED, function->name, .other = counterpart->old->name},
            function->value, &recovered, 1);
    else if (recovered || samples[PGO_FATE_LOST])
        pgo_annotation_note(job, (struct pgo_step){PGO_STEP_REPAIRED, .function = function->name},
                            function->value, (uint64_t[]){recovered, samples[PGO_FATE_LOST]}, 2);
}

struct pgo_error *pgo_annotation_repair(struct pgo_annotation *job) {
    /* Without probes or lines in the module there is nothing to match with. */
    if (!job->profile->functions.len || (!job->traits.probes && !job->module.has_debug_info))
        return NULL;
    const struct pgo_match_options options = {
        .thresholds = {PGO_DEFAULT_RENAME_SIMILARITY, PGO_DEFAULT_RENAME_CALLS, PGO_DEFAULT_RENAME_SITES},
        .parallel = job->parallel};
    PGO_OWNED(pgo_outlines) *old = create_outlines(job), *new = create_outlines(job);
    PGO_FOREACH (function, job->profile->functions)
        pgo_outlines_add_profiled(old, *function);
    /* What the profiled binary had already is no new name. */
    PGO_FOREACH (function, job->module.functions)
        if (job->unsampled && g_hash_table_contains(job->unsampled, (*function)->name))
            pgo_outlines_refer(old, (*function)->name);
    pgo_outlines_finish(old, &options.parallel);
    PGO_TRY(outline_module(job, old, new));

    PGO_GUARD(pgo_correspondence_deinit) struct pgo_correspondence correspondence;
    pgo_correspondence_init(&correspondence, old, new, &options);
    if (!job->traits.probes)
        overlook_folded_lines(&correspondence);
    g_autofree struct pgo_account *accounts = g_new0(struct pgo_account, old->all.len);
    PGO_OWNED(pgo_profile) *stale = job->profile;
    job->profile = pgo_profile_remap(stale, &correspondence, accounts);
    for (uint32_t i = 0; i < old->all.len; i++)
        note_outcome(job, &correspondence.counterparts[i], accounts[i].samples);
    /* Where all else fits, a missing function is one that another module's copy of its caller had inlined. */
    bool is_stale = job->report->steps[PGO_STEP_REPAIRED] || job->report->steps[PGO_STEP_RENAMED];
    for (uint32_t i = 0; is_stale && i < old->all.len; i++)
        if (correspondence.counterparts[i].standing == PGO_FUNCTION_MISSING)
            pgo_accumulate(&job->report->lost_samples, accounts[i].samples[PGO_FATE_LOST]);
    return NULL;
}

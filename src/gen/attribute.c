#include "gen/attribute.h"

#include "base/saturate.h"
#include "profile/discriminator.h"

/* One listing's part in the profile. */
struct body {
    struct pgo_profile *profile;
    const struct pgo_listing *listing;
    const uint64_t *counts;
    bool has_run;
    struct pgo_samples **samples_of_scope; /* filled on first use */
    const struct pgo_probe **call_probes;  /* each instruction's first; NULL if the listing has no probes */
};

static struct pgo_samples *top_level(struct pgo_profile *profile, const struct pgo_name *name) {
    return &pgo_profile_function(profile, (struct pgo_context){0}, name)->samples;
}

struct pgo_location pgo_locate(const struct pgo_profile_traits *traits, const struct pgo_scope *scope,
                               uint32_t line, uint32_t discriminator) {
    if (traits->probes)
        return (struct pgo_location){line, discriminator};
    return pgo_line_location(line, scope->first_line, discriminator, traits->flow_sensitive);
}

static struct pgo_samples *samples_of(const struct body *body, const struct pgo_scope *scope) {
    struct pgo_samples **known = &body->samples_of_scope[scope->id];
    if (*known)
        return *known;
    if (scope->caller)
        *known = pgo_samples_inlinee(
            &body->profile->arena, samples_of(body, scope->caller),
            pgo_locate(&body->profile->traits, scope->caller, scope->call_line, scope->call_discriminator),
            scope->name);
    else
        *known = top_level(body->profile, scope->name);
    (*known)->checksum = scope->checksum;
    return *known;
}

static void add_target(const struct body *body, const struct pgo_scope *scope, struct pgo_location location,
                       const struct pgo_name *callee, uint64_t count) {
    pgo_accumulate(
        &pgo_samples_target(&body->profile->arena, samples_of(body, scope), location, callee)->count, count);
}

const struct pgo_name *pgo_callee_name(const struct pgo_binary *binary, const struct pgo_listing *listing) {
    const struct pgo_name *name = listing->probe_name ?: listing->extent->function;
    return pgo_binary_profile_name(binary, name->text, name->len);
}

/* Lines: a line counts as often as its hottest instruction, and a total counts bytes run. */

void pgo_line_raise(const struct pgo_profile_traits *traits, struct pgo_line *line,
                    const struct pgo_instruction *instruction, uint64_t count) {
    if (!traits->flow_sensitive)
        count =
            pgo_saturating_multiply(count, pgo_discriminator_duplication_factor(instruction->discriminator));
    line->count = MAX(line->count, count);
}

static void add_lines(const struct body *body) {
    const struct pgo_instruction *previous = NULL;
    struct pgo_samples *samples = NULL;
    struct pgo_line *line = NULL;
    for (uint32_t i = 0; i < body->listing->instructions.len; i++) {
        const struct pgo_instruction *instruction = &body->listing->instructions.at[i];
        uint64_t count = body->counts[i];
        if (!instruction->scope || (!count && !body->has_run))
            continue;
        if (!previous || instruction->scope != previous->scope || instruction->line != previous->line ||
            instruction->discriminator != previous->discriminator) {
            samples = samples_of(body, instruction->scope);
            line = pgo_samples_line(&body->profile->arena, samples,
                                    pgo_locate(&body->profile->traits, instruction->scope, instruction->line,
                                               instruction->discriminator));
        }
        previous = instruction;
        pgo_accumulate(&samples->total, pgo_saturating_multiply(count, instruction->size));
        pgo_line_raise(&body->profile->traits, line, instruction, count);
    }
}

static void add_line_call(const struct pgo_binary *binary, struct pgo_profile *profile,
                          const struct body *caller, const struct pgo_call *call) {
    if (!call->callee->extent->is_entry)
        return;
    const struct pgo_name *callee = pgo_callee_name(binary, call->callee);
    pgo_accumulate(&top_level(profile, callee)->head, call->count);
    const struct pgo_instruction *at = caller ? &caller->listing->instructions.at[call->instruction] : NULL;
    if (at && at->scope)
        add_target(caller, at->scope, pgo_locate(&profile->traits, at->scope, at->line, at->discriminator),
                   callee, call->count);
}

/* Probes: the copies of a probe add up, and so do the probes in a total. */

static void add_probes(const struct body *body) {
    PGO_FOREACH (probe, body->listing->probes) {
        if (probe->is_call && !body->call_probes[probe->instruction])
            body->call_probes[probe->instruction] = probe;
        uint64_t count = body->counts[probe->instruction];
        if (!count && !body->has_run)
            continue;
        struct pgo_samples *samples = samples_of(body, probe->scope);
        struct pgo_location location = {probe->index, probe->discriminator};
        pgo_accumulate(&pgo_samples_line(&body->profile->arena, samples, location)->count, count);
        pgo_accumulate(&samples->total, count);
        if (probe->index == PGO_ENTRY_PROBE && !probe->scope->caller)
            pgo_accumulate(&samples->head, count);
    }
}

static void add_probe_call(const struct pgo_binary *binary, const struct body *caller,
                           const struct pgo_call *call) {
    const struct pgo_probe *probe =
        caller && caller->call_probes ? caller->call_probes[call->instruction] : NULL;
    if (probe)
        add_target(caller, probe->scope, (struct pgo_location){probe->index, 0},
                   pgo_callee_name(binary, call->callee), call->count);
}

/* The finish */

static uint64_t add_inlinee_totals(struct pgo_samples *samples) {
    PGO_FOREACH (inlinee, samples->inlinees)
        pgo_accumulate(&samples->total, add_inlinee_totals(*inlinee));
    return samples->total;
}

void pgo_raise_lines_to_calls(struct pgo_profile *profile, struct pgo_samples *samples) {
    for (uint32_t i = 0; i < samples->targets.len;) {
        struct pgo_line *line = pgo_samples_line(&profile->arena, samples, samples->targets.at[i].location);
        uint64_t calls = 0;
        for (; i < samples->targets.len &&
               !pgo_location_compare(samples->targets.at[i].location, line->location);
             i++)
            pgo_accumulate(&calls, samples->targets.at[i].count);
        line->count = MAX(line->count, calls);
    }
}

static bool drop_initialisers(struct pgo_samples *samples) {
    if (g_str_has_prefix(samples->name->text, "__cxx_global_var_init") ||
        g_str_has_prefix(samples->name->text, "__tls_init"))
        return false;
    PGO_FILTER(inlinee, samples->inlinees, drop_initialisers(*inlinee));
    return true;
}

static bool is_no_initialiser(struct pgo_function *function, G_GNUC_UNUSED void *context) {
    return drop_initialisers(&function->samples);
}

void pgo_drop_initialisers(struct pgo_profile *profile) {
    pgo_profile_filter(profile, is_no_initialiser, NULL);
}

static void *null_pointers(struct pgo_arena *arena, size_t count) {
    return memset(pgo_arena_alloc(arena, count * sizeof(void *)), 0, count * sizeof(void *));
}

/* The body's tables are made in `scratch`. */
static struct body body_of(const struct pgo_execution *execution, uint32_t index, struct pgo_profile *profile,
                           struct pgo_arena *scratch) {
    const struct pgo_listing *listing = &execution->code->listings[index];
    struct body body = {profile, listing, &execution->counts[execution->firsts[index]],
                        .has_run = execution->has_run[index]};
    body.samples_of_scope = null_pointers(scratch, listing->scope_count);
    if (listing->probes.len)
        body.call_probes = null_pointers(scratch, listing->instructions.len);
    return body;
}

void pgo_attribute(const struct pgo_execution *execution, struct pgo_profile *profile) {
    const struct pgo_code *code = execution->code;
    const struct pgo_binary *binary = code->binary;
    profile->traits.probes = binary->has_probes;
    profile->traits.flow_sensitive = binary->elf.is_flow_sensitive;

    PGO_GUARD(pgo_arena_deinit) struct pgo_arena scratch = {0};
    g_autofree struct body *bodies = g_new(struct body, binary->extents.len);
    for (uint32_t i = 0; i < binary->extents.len; i++) {
        bodies[i] = body_of(execution, i, profile, &scratch);
        (binary->has_probes ? add_probes : add_lines)(&bodies[i]);
    }
    PGO_FOREACH (call, execution->calls) {
        const struct body *caller = call->caller ? &bodies[call->caller - code->listings] : NULL;
        if (binary->has_probes)
            add_probe_call(binary, caller, call);
        else
            add_line_call(binary, profile, caller, call);
    }
    PGO_FOREACH (function, profile->functions) {
        add_inlinee_totals(&(*function)->samples);
        /* LLVM does this at the top level only. */
        pgo_raise_lines_to_calls(profile, &(*function)->samples);
    }
    pgo_drop_initialisers(profile);
}

#include "match/remap.h"

#include "profile/algebra.h"
#include "profile/layout.h"

struct job {
    const struct pgo_correspondence *correspondence;
    struct pgo_account *accounts;
    struct pgo_profile *out;
    GHashTable *hosts; /* the records in `out` that took code from another function */
};

/* One record of a function on its way. */
struct carrier {
    struct job *job;
    const struct pgo_counterpart *counterpart;
    const struct pgo_samples *old;
    struct pgo_samples *new;
    struct pgo_samples *caller; /* the new record that `new` will be an inlinee of, or NULL */
    enum pgo_fate fate;         /* the least that befalls its lines */
    uint64_t departed;          /* the part of its total that is no longer under `caller` */
    uint64_t left_to_caller;    /* the part that is now the caller's own */
};

uint64_t pgo_account_total(const struct pgo_account *account) {
    uint64_t total = 0;
    for (int fate = 0; fate < PGO_FATES; fate++)
        pgo_accumulate(&total, account->samples[fate]);
    return total;
}

double pgo_account_stale_percent(const struct pgo_account *account) {
    const uint64_t *samples = account->samples;
    double stale =
        (double)samples[PGO_FATE_MOVED] + (double)samples[PGO_FATE_RENAMED] + (double)samples[PGO_FATE_LOST];
    return samples[PGO_FATE_UNCHANGED] ? 100 * stale / (stale + (double)samples[PGO_FATE_UNCHANGED]) : 100;
}

static uint64_t saturating_subtract(uint64_t a, uint64_t b) {
    return a - MIN(a, b);
}

/* Places */

static struct pgo_place find_place(const struct job *job, const struct pgo_counterpart *counterpart,
                                   struct pgo_location location) {
    struct pgo_location key = pgo_site_location(job->correspondence->old, location);
    uint32_t site = pgo_outline_site_at(counterpart->old, key);
    struct pgo_place place =
        site == PGO_NO_SITE ? (struct pgo_place){0} : pgo_counterpart_place(counterpart, site);
    place.location.discriminator += location.discriminator - key.discriminator;
    return place;
}

/* A profile that was merged across builds can hold several versions of a function, but has one outline. */
static struct pgo_place place_of(const struct carrier *carrier, struct pgo_location location) {
    const struct pgo_counterpart *counterpart = carrier->counterpart;
    uint64_t checksum = carrier->old->checksum;
    if (!checksum || checksum == counterpart->old->checksum)
        return find_place(carrier->job, counterpart, location);
    bool is_stale = counterpart->standing == PGO_FUNCTION_DELETED ||
                    (counterpart->standing == PGO_FUNCTION_FOUND && checksum != counterpart->new->checksum);
    return (struct pgo_place){is_stale ? NULL : counterpart->new ?: counterpart->old, location, NULL};
}

static bool is_at_home(const struct pgo_counterpart *counterpart, struct pgo_place place) {
    return place.function && place.function == (counterpart->new ?: counterpart->old);
}

static bool can_call(const struct job *job, const struct pgo_counterpart *caller, struct pgo_place place,
                     const struct pgo_counterpart *callee) {
    if (!place.function || callee->standing == PGO_FUNCTION_DELETED)
        return false;
    const struct pgo_site *site = place.site;
    if (!caller->placement.places || !site || site->kind == PGO_SITE_INDIRECT_CALL)
        return true;
    return site->callees.len ? pgo_site_calls(site, pgo_counterpart_name(callee))
                             : job->correspondence->glossary.new->is_optimised;
}

static struct pgo_samples *base_of(const struct job *job, const struct pgo_outline *function) {
    struct pgo_samples *base =
        &pgo_profile_function(job->out, (struct pgo_context){0}, function->name)->samples;
    g_hash_table_add(job->hosts, base);
    base->checksum = base->checksum ?: function->checksum;
    return base;
}

/* The record that takes what belongs at `place`, with `total` of its total. Code that was inlined by hand
 * stays in its calling context; code that moved to any other function joins that function's own samples. */
static struct pgo_samples *destination(struct carrier *carrier, struct pgo_place place, uint64_t total) {
    if (is_at_home(carrier->counterpart, place))
        return carrier->new;
    if (carrier->caller && carrier->caller->name == place.function->name) {
        pgo_accumulate(&carrier->left_to_caller, total);
        return carrier->caller;
    }
    struct pgo_samples *base = base_of(carrier->job, place.function);
    pgo_accumulate(&base->total, total);
    pgo_accumulate(&carrier->departed, total);
    return base;
}

static enum pgo_fate fate_at(const struct carrier *carrier, struct pgo_location old, struct pgo_place place) {
    bool stays = is_at_home(carrier->counterpart, place) && pgo_location_compare(old, place.location) == 0;
    return MAX(carrier->fate, stays ? PGO_FATE_UNCHANGED : PGO_FATE_MOVED);
}

/* Records */

static int by_location_then_falling_count(const void *left, const void *right) {
    const struct pgo_line *a = left, *b = right;
    return pgo_location_compare(a->location, b->location) ?: PGO_COMPARE(b->count, a->count);
}

/* Lines that have been joined count as often as the hottest of them. */
static void join_lines(struct pgo_samples *samples) {
    PGO_SORT(samples->lines, by_location_then_falling_count);
    uint32_t count = 0;
    PGO_FOREACH (line, samples->lines)
        if (count == 0 || pgo_location_compare(samples->lines.at[count - 1].location, line->location))
            samples->lines.at[count++] = *line;
    samples->lines.len = count;
}

/* How much of the total goes with each count: for lines, the mean size of their code. */
static double total_per_count(const struct pgo_samples *samples) {
    uint64_t own = samples->total, counts = 0;
    PGO_FOREACH (inlinee, samples->inlinees)
        own = saturating_subtract(own, (*inlinee)->total);
    PGO_FOREACH (line, samples->lines)
        pgo_accumulate(&counts, line->count);
    return counts ? (double)own / (double)counts : 0;
}

/* Whatever was put in front of the old first block, the function is entered as often as before. */
static void keep_entry_count(const struct carrier *carrier) {
    const struct pgo_line *first = carrier->old->lines.at;
    if (carrier->job->out->traits.probes && carrier->new->lines.len && first &&
        first->location.line_offset == PGO_ENTRY_PROBE)
        PGO_PUSH_IN(&carrier->job->out->arena, carrier->new->lines, *first);
}

static void carry_lines(struct carrier *carrier) {
    const struct pgo_counterpart *counterpart = carrier->counterpart;
    struct job *job = carrier->job;
    struct pgo_account *account = &job->accounts[counterpart - job->correspondence->counterparts];
    double weight = total_per_count(carrier->old);
    PGO_RESERVE_IN(&job->out->arena, carrier->new->lines, carrier->old->lines.len);
    PGO_FOREACH (line, carrier->old->lines) {
        struct pgo_place place = place_of(carrier, line->location);
        enum pgo_fate fate = fate_at(carrier, line->location, place);
        if (!place.function || counterpart->standing == PGO_FUNCTION_MISSING)
            fate = PGO_FATE_LOST;
        else if (counterpart->standing == PGO_FUNCTION_UNCHECKED && fate != PGO_FATE_RENAMED)
            fate = PGO_FATE_UNCHECKED;
        pgo_accumulate(&account->samples[fate], line->count);
        if (!place.function)
            continue;
        struct pgo_samples *samples =
            destination(carrier, place, (uint64_t)MIN(weight * (double)line->count, 0x1p63));
        PGO_PUSH_IN(&job->out->arena, samples->lines, (struct pgo_line){place.location, line->count});
    }
    if (!counterpart->placement.places)
        return;
    keep_entry_count(carrier);
    join_lines(carrier->new);
}

static void carry_targets(struct carrier *carrier) {
    struct job *job = carrier->job;
    PGO_FOREACH (target, carrier->old->targets) {
        struct pgo_place place = place_of(carrier, target->location);
        const struct pgo_counterpart *callee = pgo_counterpart_of(job->correspondence, target->name);
        if (!can_call(job, carrier->counterpart, place, callee))
            continue;
        struct pgo_samples *samples = destination(carrier, place, 0);
        PGO_PUSH_IN(&job->out->arena, samples->targets,
                    (struct pgo_target){place.location, pgo_counterpart_name(callee), target->count});
    }
    PGO_FOREACH (vtable, carrier->old->vtables) {
        struct pgo_place place = place_of(carrier, vtable->location);
        if (is_at_home(carrier->counterpart, place))
            PGO_PUSH_IN(&job->out->arena, carrier->new->vtables,
                        (struct pgo_target){place.location, vtable->name, vtable->count});
    }
}

static struct carrier carry(struct job *job, const struct pgo_samples *old, struct pgo_samples *caller,
                            enum pgo_fate fate);

/* The callee's samples still say how it behaves, wherever it is called from now. */
static void lift(struct job *job, const struct carrier *inlinee) {
    if (inlinee->counterpart->standing == PGO_FUNCTION_DELETED ||
        inlinee->new->attributes & PGO_DUPLICATED_INTO_BASE)
        return;
    struct pgo_function *function = PGO_ARENA_NEW(&job->out->arena, struct pgo_function);
    function->samples = *inlinee->new;
    function->samples.head = pgo_samples_entry_estimate(inlinee->old);
    function->samples.attributes = 0;
    pgo_profile_absorb(job->out, function);
}

static void carry_inlinees(struct carrier *carrier) {
    struct job *job = carrier->job;
    PGO_FOREACH (old, carrier->old->inlinees) {
        struct pgo_place place = place_of(carrier, (*old)->call_site);
        bool stays_inlined =
            can_call(job, carrier->counterpart, place, pgo_counterpart_of(job->correspondence, (*old)->name));
        enum pgo_fate fate =
            stays_inlined ? fate_at(carrier, (*old)->call_site, place) : MAX(carrier->fate, PGO_FATE_MOVED);
        bool is_alive = carrier->counterpart->standing != PGO_FUNCTION_DELETED;
        struct carrier inlinee = carry(job, *old, is_alive ? carrier->new : NULL, fate);
        pgo_accumulate(&carrier->departed, inlinee.departed);
        if (!stays_inlined) {
            pgo_accumulate(&carrier->departed, inlinee.new->total);
            lift(job, &inlinee);
            continue;
        }
        inlinee.new->call_site = place.location;
        struct pgo_samples *samples = destination(carrier, place, inlinee.new->total);
        PGO_PUSH_IN(&job->out->arena, samples->inlinees, inlinee.new);
    }
}

/* The total says how hot the function is, so lines that are merely lost do not lower it. */
static struct carrier carry(struct job *job, const struct pgo_samples *old, struct pgo_samples *caller,
                            enum pgo_fate fate) {
    const struct pgo_counterpart *counterpart = pgo_counterpart_of(job->correspondence, old->name);
    struct pgo_samples *new = PGO_ARENA_NEW(&job->out->arena, struct pgo_samples);
    *new = (struct pgo_samples){.name = pgo_counterpart_name(counterpart),
                                .head = old->head,
                                .checksum = old->checksum,
                                .attributes = old->attributes};
    if (counterpart->standing == PGO_FUNCTION_FOUND && old->checksum)
        new->checksum = counterpart->new->checksum;
    if (new->checksum != old->checksum)
        fate = MAX(fate, PGO_FATE_MOVED);
    if (new->name != old->name)
        fate = PGO_FATE_RENAMED;

    struct carrier carrier = {job, counterpart, old, new, caller, fate, 0, 0};
    carry_lines(&carrier);
    carry_targets(&carrier);
    carry_inlinees(&carrier);
    new->total =
        saturating_subtract(saturating_subtract(old->total, carrier.departed), carrier.left_to_caller);
    return carrier;
}

/* Keeps the innermost frames, as far as their calls are still there. */
static struct pgo_context carry_context(struct job *job, const struct pgo_function *old,
                                        enum pgo_fate *fate) {
    struct pgo_frame *frames = pgo_arena_alloc(&job->out->arena, old->context.len * sizeof *frames);
    const struct pgo_counterpart *callee = pgo_counterpart_of(job->correspondence, old->samples.name);
    uint32_t first = old->context.len;
    for (; first > 0; first--) {
        const struct pgo_frame *frame = &old->context.at[first - 1];
        const struct pgo_counterpart *caller = pgo_counterpart_of(job->correspondence, frame->caller);
        struct pgo_place place = find_place(job, caller, frame->call_site);
        if (!is_at_home(caller, place) || !can_call(job, caller, place, callee))
            break;
        frames[first - 1] = (struct pgo_frame){place.function->name, place.location};
        if (place.function->name != frame->caller)
            *fate = PGO_FATE_RENAMED;
        else if (pgo_location_compare(place.location, frame->call_site))
            *fate = MAX(*fate, PGO_FATE_MOVED);
        callee = caller;
    }
    if (first > 0)
        *fate = MAX(*fate, PGO_FATE_MOVED);
    return (struct pgo_context){frames + first, old->context.len - first};
}

/* A function that was split off has received lines, but no count of its entries. */
static void estimate_new_heads(const struct job *job) {
    PGO_FOREACH (function, job->out->functions) {
        struct pgo_samples *samples = &(*function)->samples;
        if (samples->head == 0 && g_hash_table_contains(job->hosts, samples))
            samples->head = pgo_samples_entry_estimate(samples);
    }
}

struct pgo_profile *pgo_profile_remap(const struct pgo_profile *profile,
                                      const struct pgo_correspondence *correspondence,
                                      struct pgo_account *accounts) {
    g_autoptr(GHashTable) hosts = g_hash_table_new(NULL, NULL);
    struct job job = {correspondence, accounts, pgo_profile_create(profile->names), hosts};
    job.out->traits = profile->traits;
    PGO_FOREACH (old, profile->functions) {
        enum pgo_fate fate = PGO_FATE_UNCHANGED;
        struct pgo_function *function = PGO_ARENA_NEW(&job.out->arena, struct pgo_function);
        function->context = carry_context(&job, *old, &fate);
        struct carrier carrier = carry(&job, &(*old)->samples, NULL, fate);
        function->samples = *carrier.new;
        if (carrier.counterpart->standing != PGO_FUNCTION_DELETED)
            pgo_profile_absorb(job.out, function);
    }
    PGO_FOREACH (function, job.out->functions)
        pgo_samples_normalize(&job.out->arena, &(*function)->samples);
    estimate_new_heads(&job);
    pgo_profile_settle(job.out);
    PGO_FOREACH (symbol, profile->symbols)
        PGO_PUSH(job.out->symbols, pgo_counterpart_name(pgo_counterpart_of(correspondence, *symbol)));
    return job.out;
}

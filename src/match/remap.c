#include "match/remap.h"

#include "profile/algebra.h"
#include "profile/layout.h"

struct job {
    const struct pgo_correspondence *correspondence;
    struct pgo_account *accounts;
    struct pgo_profile *out;
    GHashTable *hosts; /* the records in `out` that took code from another function */
    bool is_elsewhere; /* the outermost function of the record at hand is not in the code that was given */
    /* For functions that have become several. */
    GHashTable *calls;     /* from each of their heirs to a count of the calls that are not inlined */
    double share;          /* of the counts of the record at hand, for the heir at hand */
    bool is_accounted_for; /* that record, with another heir */
};

/* A function that code has moved to. */
struct host {
    const struct pgo_name *name;
    struct pgo_line first; /* of those that it took */
};

enum { MAX_HOSTS = 4 };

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
    struct host hosts[MAX_HOSTS];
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

double pgo_account_lost_percent(const struct pgo_account *account) {
    const uint64_t *samples = account->samples;
    double kept = (double)samples[PGO_FATE_UNCHANGED] + (double)samples[PGO_FATE_MOVED] +
                  (double)samples[PGO_FATE_RENAMED];
    return kept > 0 ? 100 * (double)samples[PGO_FATE_LOST] / (kept + (double)samples[PGO_FATE_LOST]) : 100;
}

static uint64_t saturating_subtract(uint64_t a, uint64_t b) {
    return a - MIN(a, b);
}

static uint64_t shared(const struct job *job, uint64_t count) {
    return job->share == 1 ? count : (uint64_t)MIN(job->share * (double)count + 0.5, 0x1p63);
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
    struct pgo_samples *base = pgo_profile_samples(job->out, function->name);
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
        PGO_PUSH_IN(&carrier->job->out->arena, carrier->new->lines,
                    (struct pgo_line){first->location, shared(carrier->job, first->count)});
}

static void note_host(struct carrier *carrier, const struct pgo_name *name, struct pgo_line line) {
    struct host *host = carrier->hosts;
    while (host < carrier->hosts + MAX_HOSTS && host->name && host->name != name)
        host++;
    if (host < carrier->hosts + MAX_HOSTS &&
        (!host->name || pgo_location_compare(line.location, host->first.location) < 0))
        *host = (struct host){name, line};
}

static void carry_lines(struct carrier *carrier) {
    const struct pgo_counterpart *counterpart = carrier->counterpart;
    struct job *job = carrier->job;
    struct pgo_account *account = &job->accounts[pgo_counterpart_of(job->correspondence, carrier->old->name) -
                                                 job->correspondence->counterparts];
    double weight = total_per_count(carrier->old);
    PGO_RESERVE_IN(&job->out->arena, carrier->new->lines, carrier->old->lines.len);
    PGO_FOREACH (line, carrier->old->lines) {
        struct pgo_place place = place_of(carrier, line->location);
        enum pgo_fate fate = fate_at(carrier, line->location, place);
        const bool is_missing = counterpart->standing == PGO_FUNCTION_MISSING;
        if (!place.function || (is_missing && !job->is_elsewhere))
            fate = PGO_FATE_LOST;
        else if ((is_missing || counterpart->standing == PGO_FUNCTION_UNCHECKED) && fate != PGO_FATE_RENAMED)
            fate = PGO_FATE_UNCHECKED;
        pgo_accumulate(&account->samples[fate], job->is_accounted_for ? 0 : line->count);
        if (!place.function)
            continue;
        const struct pgo_line moved = {place.location, shared(job, line->count)};
        struct pgo_samples *samples =
            destination(carrier, place, (uint64_t)MIN(weight * (double)moved.count, 0x1p63));
        PGO_PUSH_IN(&job->out->arena, samples->lines, moved);
        if (samples != carrier->new && samples != carrier->caller)
            note_host(carrier, samples->name, moved);
    }
    if (!counterpart->placement.places)
        return;
    keep_entry_count(carrier);
    join_lines(carrier->new);
}

static const struct pgo_counterpart *callee_at(const struct job *job, const struct pgo_name *old_name,
                                               struct pgo_place place) {
    return pgo_counterpart_called_at(pgo_counterpart_of(job->correspondence, old_name), place.site);
}

static uint64_t *calls_to(const struct job *job, const struct pgo_counterpart *heir) {
    uint64_t *calls = g_hash_table_lookup(job->calls, heir);
    if (!calls)
        g_hash_table_insert(job->calls, (void *)heir, calls = g_new0(uint64_t, 1));
    return calls;
}

static void carry_targets(struct carrier *carrier) {
    struct job *job = carrier->job;
    PGO_FOREACH (target, carrier->old->targets) {
        struct pgo_place place = place_of(carrier, target->location);
        const struct pgo_counterpart *callee = callee_at(job, target->name, place);
        if (!can_call(job, carrier->counterpart, place, callee))
            continue;
        struct pgo_samples *samples = destination(carrier, place, 0);
        PGO_PUSH_IN(
            &job->out->arena, samples->targets,
            (struct pgo_target){place.location, pgo_counterpart_name(callee), shared(job, target->count)});
        if (pgo_counterpart_of(job->correspondence, target->name)->co_heir)
            pgo_accumulate(calls_to(job, callee), shared(job, target->count));
    }
    PGO_FOREACH (vtable, carrier->old->vtables) {
        struct pgo_place place = place_of(carrier, vtable->location);
        if (is_at_home(carrier->counterpart, place))
            PGO_PUSH_IN(&job->out->arena, carrier->new->vtables,
                        (struct pgo_target){place.location, vtable->name, shared(job, vtable->count)});
    }
}

static struct carrier carry(struct job *job, const struct pgo_counterpart *counterpart,
                            const struct pgo_samples *old, struct pgo_samples *caller, enum pgo_fate fate);

/* The callee's samples still say how it behaves, wherever it is called from now. */
static void lift(struct job *job, const struct carrier *inlinee) {
    if (inlinee->counterpart->standing == PGO_FUNCTION_DELETED ||
        inlinee->new->attributes & PGO_DUPLICATED_INTO_BASE)
        return;
    struct pgo_function *function = PGO_ARENA_NEW(&job->out->arena, struct pgo_function);
    function->samples = *inlinee->new;
    function->samples.head = shared(job, pgo_samples_entry_estimate(inlinee->old));
    function->samples.attributes = 0;
    pgo_profile_absorb(job->out, function);
}

static void carry_inlinees(struct carrier *carrier) {
    struct job *job = carrier->job;
    PGO_FOREACH (old, carrier->old->inlinees) {
        struct pgo_place place = place_of(carrier, (*old)->call_site);
        const struct pgo_counterpart *callee = callee_at(job, (*old)->name, place);
        bool stays_inlined = can_call(job, carrier->counterpart, place, callee);
        enum pgo_fate fate =
            stays_inlined ? fate_at(carrier, (*old)->call_site, place) : MAX(carrier->fate, PGO_FATE_MOVED);
        bool is_alive = carrier->counterpart->standing != PGO_FUNCTION_DELETED;
        struct carrier inlinee = carry(job, callee, *old, is_alive ? carrier->new : NULL, fate);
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

/* Calls of hosts */

static bool has_record_at(const struct pgo_samples *samples, struct pgo_location location) {
    PGO_FOREACH (line, samples->lines)
        if (pgo_location_compare(line->location, location) == 0)
            return true;
    return false;
}

static void add_line(const struct carrier *carrier, struct pgo_location location, uint64_t count) {
    if (has_record_at(carrier->new, location))
        return;
    PGO_PUSH_IN(&carrier->job->out->arena, carrier->new->lines, (struct pgo_line){location, count});
    pgo_accumulate(&carrier->new->total, count);
}

/* NULL unless there is exactly one. */
static const struct pgo_site *find_call(const struct pgo_outline *caller, const struct pgo_name *callee) {
    const struct pgo_site *call = NULL;
    PGO_FOREACH (site, caller->sites) {
        if (pgo_site_calls(site, callee) && call)
            return NULL;
        call = pgo_site_calls(site, callee) ? site : call;
    }
    return call;
}

/* The call that has taken the place of code runs as often as that began. Without a count it would look cold,
 * and so would all of a wrapper, which is entered as often as its function was. */
static void add_call_of_host(const struct carrier *carrier, const struct host *host) {
    const struct pgo_outline *caller = carrier->counterpart->new;
    const struct pgo_site *call = caller ? find_call(caller, host->name) : NULL;
    if (!call || host->first.count == 0)
        return;
    if (carrier->new->lines.len == 0)
        add_line(carrier, caller->sites.at[0].location,
                 shared(carrier->job, pgo_samples_entry_estimate(carrier->old)));
    add_line(carrier, call->location, host->first.count);
    PGO_PUSH_IN(&carrier->job->out->arena, carrier->new->targets,
                (struct pgo_target){call->location, host->name, host->first.count});
}

/* Functions */

/* The total says how hot the function is, so lines that are merely lost do not lower it. */
static struct carrier carry(struct job *job, const struct pgo_counterpart *counterpart,
                            const struct pgo_samples *old, struct pgo_samples *caller, enum pgo_fate fate) {
    struct pgo_samples *new = PGO_ARENA_NEW(&job->out->arena, struct pgo_samples);
    *new = (struct pgo_samples){.name = pgo_counterpart_name(counterpart),
                                .head = shared(job, old->head),
                                .checksum = old->checksum,
                                .attributes = old->attributes};
    if (counterpart->standing == PGO_FUNCTION_FOUND && old->checksum)
        new->checksum = counterpart->new->checksum;
    if (new->checksum != old->checksum)
        fate = MAX(fate, PGO_FATE_MOVED);
    if (new->name != old->name)
        fate = PGO_FATE_RENAMED;

    struct carrier carrier = {job, counterpart, old, new, caller, .fate = fate};
    carry_lines(&carrier);
    carry_targets(&carrier);
    carry_inlinees(&carrier);
    new->total = saturating_subtract(saturating_subtract(shared(job, old->total), carrier.departed),
                                     carrier.left_to_caller);
    for (const struct host *host = carrier.hosts; host < carrier.hosts + MAX_HOSTS && host->name; host++)
        add_call_of_host(&carrier, host);
    return carrier;
}

/* Keeps the innermost frames, as far as their calls are still there. Sets `*leaf` to the heir that they call.
 */
static struct pgo_context carry_context(struct job *job, const struct pgo_function *old, enum pgo_fate *fate,
                                        const struct pgo_counterpart **leaf) {
    const struct pgo_frame *from = old->context.at;
    const uint32_t count = old->context.len;
    struct pgo_frame *frames = pgo_arena_alloc(&job->out->arena, count * sizeof *frames);
    const struct pgo_counterpart *caller =
        pgo_counterpart_of(job->correspondence, count ? from[0].caller : old->samples.name);
    uint32_t first = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct pgo_place place = find_place(job, caller, from[i].call_site);
        const struct pgo_counterpart *callee =
            callee_at(job, i + 1 < count ? from[i + 1].caller : old->samples.name, place);
        if (!is_at_home(caller, place) || !can_call(job, caller, place, callee)) {
            first = i + 1;
            *fate = PGO_FATE_MOVED;
        } else {
            frames[i] = (struct pgo_frame){place.function->name, place.location};
            if (place.function->name != from[i].caller)
                *fate = PGO_FATE_RENAMED;
            else if (pgo_location_compare(place.location, from[i].call_site))
                *fate = MAX(*fate, PGO_FATE_MOVED);
        }
        caller = callee;
    }
    *leaf = caller;
    return (struct pgo_context){frames + first, count - first};
}

/* `heir` is NULL unless the function is to be shared out. */
static void carry_function(struct job *job, const struct pgo_function *old,
                           const struct pgo_counterpart *heir) {
    enum pgo_fate fate = PGO_FATE_UNCHANGED;
    const struct pgo_counterpart *called;
    struct pgo_function *function = PGO_ARENA_NEW(&job->out->arena, struct pgo_function);
    function->context = carry_context(job, old, &fate, &called);
    job->is_elsewhere = called->standing == PGO_FUNCTION_UNCHECKED;
    function->samples = *carry(job, heir ?: called, &old->samples, NULL, fate).new;
    if (called->standing != PGO_FUNCTION_DELETED)
        pgo_profile_absorb(job->out, function);
}

static bool is_to_be_shared(const struct job *job, const struct pgo_function *old) {
    return old->context.len == 0 && pgo_counterpart_of(job->correspondence, old->samples.name)->co_heir;
}

/* No caller says whose these samples are, so each heir gets them by its share of the calls. */
static void share_out(struct job *job, const struct pgo_function *old) {
    const struct pgo_counterpart *first = pgo_counterpart_of(job->correspondence, old->samples.name);
    PGO_LOCAL_VECTOR(double, calls);
    double total = 0;
    for (const struct pgo_counterpart *heir = first; heir; heir = heir->co_heir) {
        PGO_PUSH(calls, (double)*calls_to(job, heir));
        total += calls.at[calls.len - 1];
    }
    job->is_accounted_for = false;
    const double *own = calls.at;
    for (const struct pgo_counterpart *heir = first; heir; heir = heir->co_heir, own++) {
        job->share = total > 0 ? *own / total : heir == first;
        if (job->share > 0) {
            carry_function(job, old, heir);
            job->is_accounted_for = true;
        }
    }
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
    g_autoptr(GHashTable) calls = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct job job = {correspondence, accounts,       pgo_profile_create(profile->names),
                      hosts,          .calls = calls, .share = 1};
    job.out->traits = profile->traits;
    PGO_FOREACH (old, profile->functions)
        if (!is_to_be_shared(&job, *old))
            carry_function(&job, *old, NULL);
    PGO_FOREACH (old, profile->functions)
        if (is_to_be_shared(&job, *old))
            share_out(&job, *old);
    PGO_FOREACH (function, job.out->functions)
        pgo_samples_normalize(&job.out->arena, &(*function)->samples);
    estimate_new_heads(&job);
    pgo_profile_settle(job.out);
    PGO_FOREACH (symbol, profile->symbols)
        PGO_PUSH(job.out->symbols, pgo_counterpart_name(pgo_counterpart_of(correspondence, *symbol)));
    return job.out;
}

#include "refresh/bolt/lenders.h"

#include "base/saturate.h"
#include "refresh/bolt/graphs.h"

enum { MAX_LENDERS = 6 };

/* How many levels of its callees may have been inlined along with a routine. */
enum { INLINED_LEVELS = 2 };

struct callee {
    struct pgo_routine *old;
    uint64_t calls;
    uint32_t old_sites, new_sites;
};

typedef PGO_VECTOR(struct callee) callee_list;

static int by_routine(const void *left, const void *right) {
    return PGO_COMPARE(((const struct callee *)left)->old->function->start,
                       ((const struct callee *)right)->old->function->start);
}

static double lost_calls(const struct callee *callee) {
    return callee->new_sites < callee->old_sites
               ? (double)callee->calls * (callee->old_sites - callee->new_sites) / callee->old_sites
               : 0;
}

static int most_lost_first(const void *left, const void *right) {
    return PGO_COMPARE(lost_calls(right), lost_calls(left)) ?: by_routine(left, right);
}

static void list_sites(const struct pgo_build *build, const struct pgo_routine *caller, bool is_old,
                       callee_list *sites) {
    const struct pgo_machine_body *body = caller->function->body;
    for (uint32_t i = 0; i < body->instructions.len; i++) {
        if (!pgo_role_is_call(body->instructions.at[i].role) || !body->instructions.at[i].is_direct)
            continue;
        struct pgo_routine *callee = pgo_build_direct_call(build, caller, i).callee;
        callee = is_old || !callee ? callee : callee->partner;
        pgo_call_counts counts = is_old ? pgo_traffic_calls_at(caller->traffic, i) : (pgo_call_counts){0};
        if (callee && callee->traffic)
            PGO_PUSH(*sites,
                     (struct callee){callee, counts.len ? counts.at->taken.count : 0, is_old, !is_old});
    }
}

/* Of an old routine and its partner, if that has a body. The caller frees the vector. */
static callee_list list_callees(const struct pgo_build *old, const struct pgo_build *new,
                                const struct pgo_routine *caller) {
    PGO_LOCAL(callee_list, sites);
    callee_list callees = {0};
    list_sites(old, caller, true, &sites);
    if (caller->partner && pgo_routine_body(caller->partner))
        list_sites(new, caller->partner, false, &sites);
    PGO_SORT(sites, by_routine);
    PGO_FOREACH (site, sites) {
        if (site == sites.at || site[-1].old != site->old)
            PGO_PUSH(callees, (struct callee){.old = site->old});
        struct callee *callee = &callees.at[callees.len - 1];
        pgo_accumulate(&callee->calls, site->calls);
        callee->old_sites += site->old_sites;
        callee->new_sites += site->new_sites;
    }
    return callees;
}

pgo_lenders pgo_former_callees(const struct pgo_carrier *carrier, const struct pgo_routine *routine) {
    PGO_LOCAL(callee_list, callees);
    callees = list_callees(carrier->old, carrier->new, routine->partner);
    PGO_SORT(callees, most_lost_first);
    pgo_lenders lenders = {0};
    PGO_FOREACH (callee, callees)
        if (lenders.len < MAX_LENDERS && lost_calls(callee) > 0)
            PGO_PUSH(lenders, callee->old);
    return lenders;
}

static bool is_unchanged(const struct pgo_routine *old) {
    const struct pgo_machine_body *now = old->partner ? pgo_routine_body(old->partner) : NULL;
    return now && pgo_bodies_are_alike(old->function->body, now);
}

/* Involves the routine and, for a `depth` over 1, its callees. `depths` has the most that each has had. */
static void involve(const struct pgo_build *build, struct pgo_routine *old, uint8_t depth, uint8_t *depths) {
    if (!old || !old->traffic || depths[old - build->routines.at] >= depth)
        return;
    depths[old - build->routines.at] = depth;
    PGO_FOREACH (call, old->traffic->calls)
        if (old->function->body->instructions.at[call->instruction].is_direct)
            involve(build, call->callee, depth - 1, depths);
}

void pgo_mark_aloof(const struct pgo_build *old, const struct pgo_build *new) {
    g_autofree uint8_t *depths = g_new0(uint8_t, old->routines.len + 1);
    PGO_FOREACH (routine, old->routines) {
        routine->is_aloof = routine->traffic && is_unchanged(routine);
        if (!routine->traffic || routine->is_aloof)
            continue;
        PGO_LOCAL(callee_list, callees);
        callees = list_callees(old, new, routine);
        PGO_FOREACH (callee, callees)
            if (callee->old_sites != callee->new_sites)
                involve(old, callee->old, 1 + INLINED_LEVELS, depths);
    }
    PGO_FOREACH (routine, old->routines) {
        routine->is_aloof &= !depths[routine - old->routines.at];
        if (routine->is_aloof)
            routine->partner->is_aloof = true;
    }
}

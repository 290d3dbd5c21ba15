#include "refresh/bolt/lenders.h"

#include "base/saturate.h"

enum { MAX_LENDERS = 6 };

struct callee {
    const struct pgo_routine *old;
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
        const struct pgo_routine *callee = pgo_build_direct_call(build, caller, i).callee;
        callee = is_old || !callee ? callee : callee->partner;
        pgo_call_counts counts = is_old ? pgo_traffic_calls_at(caller->traffic, i) : (pgo_call_counts){0};
        if (callee && callee->traffic)
            PGO_PUSH(*sites,
                     (struct callee){callee, counts.len ? counts.at->taken.count : 0, is_old, !is_old});
    }
}

pgo_lenders pgo_former_callees(const struct pgo_carrier *carrier, const struct pgo_routine *routine) {
    PGO_LOCAL(callee_list, sites);
    PGO_LOCAL(callee_list, callees);
    list_sites(carrier->old, routine->partner, true, &sites);
    list_sites(carrier->new, routine, false, &sites);
    PGO_SORT(sites, by_routine);
    PGO_FOREACH (site, sites) {
        if (site == sites.at || site[-1].old != site->old)
            PGO_PUSH(callees, (struct callee){.old = site->old});
        struct callee *callee = &callees.at[callees.len - 1];
        pgo_accumulate(&callee->calls, site->calls);
        callee->old_sites += site->old_sites;
        callee->new_sites += site->new_sites;
    }
    PGO_SORT(callees, most_lost_first);
    pgo_lenders lenders = {0};
    PGO_FOREACH (callee, callees)
        if (lenders.len < MAX_LENDERS && lost_calls(callee) > 0)
            PGO_PUSH(lenders, callee->old);
    return lenders;
}

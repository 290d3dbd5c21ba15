#include "match/wrappers.h"

enum { MAX_WRAPPER_SITES = 16 };

/* NULL unless there is exactly one. */
static const struct pgo_outline *find_wrapped(const struct pgo_couple *couple, const bool *is_newcomer,
                                              const struct pgo_rename_thresholds *wanted) {
    const struct pgo_outline *wrapped = NULL;
    PGO_FOREACH (site, couple->new->sites) {
        PGO_FOREACH (name, site->callees) {
            const struct pgo_outline *callee = pgo_outlines_find(couple->glossary->new, *name);
            if (callee == wrapped || !is_newcomer[(*name)->id] || callee->sites.len == 0 ||
                !pgo_has_same_body(&(struct pgo_couple){couple->glossary, couple->old, callee}, wanted))
                continue;
            if (wrapped)
                return NULL;
            wrapped = callee;
        }
    }
    return wrapped;
}

/* A diff of the sources knows better where code has gone. */
void pgo_follow_wrapper(struct pgo_placement *placement, const struct pgo_couple *couple, bool *is_newcomer,
                        const struct pgo_rename_thresholds *wanted) {
    if (2 * placement->lost < couple->old->sites.len || couple->new->sites.len > MAX_WRAPPER_SITES ||
        placement->lost == 0 || pgo_outline_has_strays(couple->old))
        return;
    const struct pgo_outline *wrapped = find_wrapped(couple, is_newcomer, wanted);
    if (!wrapped)
        return;
    is_newcomer[wrapped->name->id] = false;
    pgo_placement_deinit(placement);
    pgo_placement_init_aligned(placement, &(struct pgo_couple){couple->glossary, couple->old, wrapped});
    placement->moved = couple->old->sites.len - placement->lost;
}

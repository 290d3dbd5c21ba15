#include "match/wrappers.h"

enum { MAX_WRAPPER_SITES = 16 };

static bool has_same_body(const struct pgo_couple *couple, const struct pgo_rename_thresholds *wanted) {
    PGO_GUARD(pgo_alignment_deinit) struct pgo_alignment alignment;
    pgo_alignment_init(&alignment, couple);
    bool is_telling = (int)alignment.shared_calls >= wanted->calls ||
                      (couple->glossary->new->probes ? couple->old->checksum == couple->new->checksum
                                                     : (int)couple->old->sites.len >= wanted->sites);
    return is_telling && 100 * alignment.similarity >= wanted->similarity;
}

/* NULL unless there is exactly one. */
static const struct pgo_outline *find_wrapped(const struct pgo_couple *couple, const bool *is_newcomer,
                                              const struct pgo_rename_thresholds *wanted) {
    const struct pgo_outline *wrapped = NULL;
    PGO_FOREACH (site, couple->new->sites) {
        PGO_FOREACH (name, site->callees) {
            const struct pgo_outline *callee = pgo_outlines_find(couple->glossary->new, *name);
            if (callee == wrapped || !is_newcomer[(*name)->id] || callee->sites.len == 0 ||
                !has_same_body(&(struct pgo_couple){couple->glossary, couple->old, callee}, wanted))
                continue;
            if (wrapped)
                return NULL;
            wrapped = callee;
        }
    }
    return wrapped;
}

/* A diff of the sources knows better where code has gone. */
static bool has_strays(const struct pgo_outline *outline) {
    PGO_FOREACH (site, outline->sites)
        if (site->trail == PGO_TRAIL_STRAYED)
            return true;
    return false;
}

void pgo_follow_wrapper(struct pgo_placement *placement, const struct pgo_couple *couple, bool *is_newcomer,
                        const struct pgo_rename_thresholds *wanted) {
    if (2 * placement->lost < couple->old->sites.len || couple->new->sites.len > MAX_WRAPPER_SITES ||
        placement->lost == 0 || has_strays(couple->old))
        return;
    const struct pgo_outline *wrapped = find_wrapped(couple, is_newcomer, wanted);
    if (!wrapped)
        return;
    is_newcomer[wrapped->name->id] = false;
    pgo_placement_deinit(placement);
    pgo_placement_init_aligned(placement, &(struct pgo_couple){couple->glossary, couple->old, wrapped});
    placement->moved = couple->old->sites.len - placement->lost;
}

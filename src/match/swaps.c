#include "match/swaps.h"

enum { MAX_RIVALS = 16 /* of about one size; more tell nothing apart */ };

typedef PGO_VECTOR(struct pgo_counterpart *) counterpart_list;

/* A diff of the sources knows better where code has gone. */
static bool is_suspect(const struct pgo_counterpart *counterpart,
                       const struct pgo_rename_thresholds *wanted) {
    return counterpart->placement.places && 100 * counterpart->placement.similarity < wanted->similarity &&
           !pgo_outline_has_strays(counterpart->old);
}

static int by_old_size(const void *left, const void *right) {
    const struct pgo_counterpart *a = *(struct pgo_counterpart *const *)left,
                                 *b = *(struct pgo_counterpart *const *)right;
    return PGO_COMPARE(a->old->sites.len, b->old->sites.len) ?: PGO_COMPARE(a, b);
}

/* A profile lacks the sites that were optimised away, and has some of its own. */
static bool may_fit(const struct pgo_outline *old, const struct pgo_outline *new) {
    return old->sites.len <= 2 * new->sites.len && new->sites.len <= 4 * old->sites.len;
}

static bool has_body_of(const struct pgo_glossary *glossary, const struct pgo_counterpart *owner,
                        const struct pgo_counterpart *heir, const struct pgo_rename_thresholds *wanted) {
    return pgo_has_same_body(&(struct pgo_couple){glossary, owner->old, heir->new}, wanted);
}

/* NULL unless there is exactly one. */
static struct pgo_counterpart *find_other(const struct pgo_glossary *glossary, counterpart_list suspects,
                                          const struct pgo_counterpart *one,
                                          const struct pgo_rename_thresholds *wanted) {
    const uint32_t middle =
        PGO_PARTITION_POINT(each, suspects, (*each)->old->sites.len < one->new->sites.len);
    struct pgo_counterpart *found = NULL;
    for (uint32_t i = middle - MIN(middle, MAX_RIVALS / 2U); i < MIN(middle + MAX_RIVALS / 2, suspects.len);
         i++) {
        struct pgo_counterpart *other = suspects.at[i];
        if (other <= one || other->new->name != other->old->name || !may_fit(one->old, other->new) ||
            !may_fit(other->old, one->new) || !has_body_of(glossary, one, other, wanted) ||
            !has_body_of(glossary, other, one, wanted))
            continue;
        if (found)
            return NULL;
        found = other;
    }
    return found;
}

bool pgo_undo_swaps(struct pgo_correspondence *correspondence, const struct pgo_rename_thresholds *wanted) {
    PGO_LOCAL(counterpart_list, suspects);
    for (uint32_t i = 0; i < correspondence->old->all.len; i++)
        if (is_suspect(&correspondence->counterparts[i], wanted))
            PGO_PUSH(suspects, &correspondence->counterparts[i]);
    PGO_SORT(suspects, by_old_size);
    bool any = false;
    PGO_FOREACH (suspect, suspects) {
        struct pgo_counterpart *one = *suspect;
        struct pgo_counterpart *other = one->new->name == one->old->name
                                            ? find_other(&correspondence->glossary, suspects, one, wanted)
                                            : NULL;
        if (!other)
            continue;
        const struct pgo_outline *namesake = one->new;
        one->new = other->new;
        other->new = namesake;
        correspondence->glossary.successors[one->old->name->id] = one->new->name;
        correspondence->glossary.successors[other->old->name->id] = other->new->name;
        any = true;
    }
    return any;
}

/* What each function of the old code, and each location in it, has become in the new. */
#pragma once

#include "match/placement.h"
#include "match/renames.h"

enum pgo_standing {
    PGO_FUNCTION_FOUND,     /* the new code defines it, under this name or another */
    PGO_FUNCTION_UNCHECKED, /* it may well be in a part of the program that was not given */
    PGO_FUNCTION_MISSING,   /* the code that called it no longer does, but other code might */
    PGO_FUNCTION_DELETED,
};

struct pgo_counterpart {
    const struct pgo_outline *old;
    const struct pgo_outline *new; /* NULL if the new code does not even refer to it */
    enum pgo_standing standing;
    struct pgo_placement placement;
    /* If the old function has become several, such as the instances of a template: the next of them. */
    struct pgo_counterpart *co_heir;
};

struct pgo_correspondence {
    const struct pgo_outlines *old;
    struct pgo_glossary glossary;
    struct pgo_counterpart *counterparts; /* in the order of the old outlines */
    struct pgo_counterpart **by_name;     /* indexed by the ids of old names */
};

struct pgo_match_options {
    bool keep_names; /* do not look for renamed functions */
    struct pgo_rename_thresholds thresholds;
    struct pgo_parallel parallel;
};

/* Borrows both sets of outlines, which are finished. The result does not depend on the number of threads. */
void pgo_correspondence_init(struct pgo_correspondence *correspondence, const struct pgo_outlines *old,
                             const struct pgo_outlines *new, const struct pgo_match_options *options);
void pgo_correspondence_deinit(struct pgo_correspondence *correspondence);

/* `old_name` has an old outline. */
static inline struct pgo_counterpart *pgo_counterpart_of(const struct pgo_correspondence *correspondence,
                                                         const struct pgo_name *old_name) {
    return correspondence->by_name[old_name->id];
}

static inline const struct pgo_name *pgo_counterpart_name(const struct pgo_counterpart *counterpart) {
    return (counterpart->new ?: counterpart->old)->name;
}

/* Of the function's heirs, the one that a new site calls; or else the first. `site` may be NULL. */
const struct pgo_counterpart *pgo_counterpart_called_at(const struct pgo_counterpart *first,
                                                        const struct pgo_site *site);

/* Where the old site with this index is now. */
struct pgo_place pgo_counterpart_place(const struct pgo_counterpart *counterpart, uint32_t site);

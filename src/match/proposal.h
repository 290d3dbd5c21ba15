/* The evidence that an orphan has become a given newcomer: their names, their callers and their bodies. */
#pragma once

#include "match/roster.h"

enum { PGO_DEFAULT_RENAME_SIMILARITY = 70, PGO_DEFAULT_RENAME_CALLS = 2, PGO_DEFAULT_RENAME_SITES = 12 };

/* What a pair needs when only the two bodies speak for it. Each other witness lowers the demands. */
struct pgo_rename_thresholds {
    double similarity; /* in percent */
    int calls;         /* in common */
    int sites;         /* of the old function, in place of the calls */
};

/* How sure a proposal is. A round settles only the surest, since what they teach may overturn the others. */
enum pgo_grade {
    PGO_GRADE_SAME_NAME,
    PGO_GRADE_RESPELT_AND_CALLED,
    PGO_GRADE_CALLED,
    PGO_GRADE_SAME_PATH,
    PGO_GRADE_SAME_BODY,
    PGO_GRADE_UNACCEPTABLE
};

/* The least difference between two ranks that tells them apart. */
#define PGO_RANK_MARGIN 0.02F

struct pgo_proposal {
    struct pgo_party *orphan, *newcomer;
    uint32_t calls;      /* that went to the orphan and now go to the newcomer */
    uint64_t call_count; /* their samples */
    bool is_compared, has_bodies;
    float similarity, coverage;
    uint32_t shared_calls;
    /* Of the names, as of the roster's lesson with this number. */
    uint32_t lesson;
    float likeness;
    bool is_respelling, is_sibling;
    enum pgo_grade grade;
    float rank;
};

/* Brings the grade and the rank up to date; the rank is 0 if the pair is unacceptable.
 * Threads may weigh different proposals at once. */
void pgo_proposal_weigh(struct pgo_proposal *proposal, const struct pgo_roster *roster,
                        const struct pgo_rename_thresholds *wanted);

/* Whether the two bodies are alike enough to pair them, with no other witness. */
bool pgo_has_same_body(const struct pgo_couple *couple, const struct pgo_rename_thresholds *wanted);

/* Whether the newcomer, which has been weighed, may be one of several that the orphan has become: an instance
 * of it as a template, or an overload, which some of its callers now call. */
bool pgo_proposal_is_co_heir(const struct pgo_proposal *proposal, const struct pgo_rename_thresholds *wanted);

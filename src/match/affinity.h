/* The evidence for and against a site of the old code being a given site of the new.
 *
 * Scores are rough log-odds, in nats, against the two being unrelated, so that evidence adds up. */
#pragma once

#include "match/outline.h"

/* What is known of the functions' names so far. The arrays are indexed by the ids of names. */
struct pgo_glossary {
    const struct pgo_outlines *new;
    const struct pgo_name **successors; /* of an old name: itself if it still exists, NULL if not known */
    const struct pgo_name *
        *ancestors;    /* of a new name, if it is an heir of an old one besides the successor */
    bool *is_newcomer; /* a function of the new code that nothing old has been paired with */
};

/* After so many lines without code, a site is no longer of its function. */
enum { PGO_FOREIGN_GAP = 200 };

/* Two functions to compare. */
struct pgo_couple {
    const struct pgo_glossary *glossary;
    const struct pgo_outline *old, *new;
};

/* By how many lines or probes an old site has moved, modulo 2^32. It has a partner. */
static inline uint32_t pgo_shift_of_partner(const struct pgo_couple *couple, const uint32_t *partners,
                                            uint32_t old) {
    return couple->new->sites.at[partners[old]].location.line_offset -
           couple->old->sites.at[old].location.line_offset;
}

/* How the callees of an old site relate to a new site. */
enum pgo_call_relation {
    PGO_CALLS_UNKNOWN,  /* the old site has none */
    PGO_CALLS_SHARED,   /* it calls one of them */
    PGO_CALLS_RENAMED,  /* it calls a newcomer, and one of them has no successor yet */
    PGO_CALLS_INDIRECT, /* it could call any */
    PGO_CALLS_DIFFER,
};

enum pgo_call_relation pgo_relate_calls(const struct pgo_glossary *glossary, const struct pgo_site *old,
                                        const struct pgo_site *new);

bool pgo_site_calls(const struct pgo_site *site, const struct pgo_name *callee);

/* How well the spots of an old site that has been followed into the new source agree with a new site's. */
enum pgo_spot_overlap { PGO_SPOTS_APART, PGO_SPOTS_SHARE_LINE, PGO_SPOTS_SHARE_TOKEN };

enum pgo_spot_overlap pgo_overlap_spots(const struct pgo_site *old, const struct pgo_site *new);

/* Whether two counts differ by no more than sampling explains. */
bool pgo_counts_agree(uint64_t a, uint64_t b);

/* `call_weight` is what a shared callee is worth, which is less if the new function often calls it. */
float pgo_affinity(const struct pgo_couple *couple, uint32_t old_site, uint32_t new_site, float call_weight);

/* What a perfect partner would score without a diff or fingerprints: the yardstick of similarity. */
float pgo_affinity_at_best(const struct pgo_couple *couple, uint32_t old_site, float call_weight);

/* What it counts against the similarity that no old site accounts for this new one. */
float pgo_affinity_unexplained(const struct pgo_couple *couple, uint32_t new_site);

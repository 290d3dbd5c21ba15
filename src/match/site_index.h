/* Finds the sites of one outline by callee, and by place in the source. */
#pragma once

#include "match/outline.h"

struct pgo_posting {
    uint64_t key;
    uint32_t site;
};

/* By key, then by site. */
struct pgo_postings {
    const struct pgo_posting *at;
    uint32_t len;
};

int pgo_posting_compare(const void *left, const void *right);

/* Those with keys from `first_key` to `last_key`, both included. */
struct pgo_postings pgo_postings_between(struct pgo_postings all, uint64_t first_key, uint64_t last_key);

struct pgo_site_index {
    PGO_VECTOR(struct pgo_posting) by_callee, by_phrase, by_spot;
};

void pgo_site_index_init(struct pgo_site_index *index, const struct pgo_outline *outline, bool with_spots);
void pgo_site_index_deinit(struct pgo_site_index *index);

/* For each site, a hash of the callees of the next few calls from that one on; 0 where it makes no call.
 * In generated code no single callee is rare, but such a phrase is. The caller frees the array.
 * `successors` translates the names of an old outline, and is NULL for a new one. */
uint64_t *pgo_phrases(const struct pgo_outline *outline, const struct pgo_name *const *successors);

struct pgo_postings pgo_sites_starting_phrase(const struct pgo_site_index *index, uint64_t phrase);

/* NULL stands for all indirect calls. */
struct pgo_postings pgo_sites_calling(const struct pgo_site_index *index, const struct pgo_name *callee);

/* The sites with this very spot or, if there are none, those on its line. */
struct pgo_postings pgo_sites_near_spot(const struct pgo_site_index *index, struct pgo_spot spot);

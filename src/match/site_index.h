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
    PGO_VECTOR(struct pgo_posting) by_callee, by_spot;
};

void pgo_site_index_init(struct pgo_site_index *index, const struct pgo_outline *outline, bool with_spots);
void pgo_site_index_deinit(struct pgo_site_index *index);

/* NULL stands for all indirect calls. */
struct pgo_postings pgo_sites_calling(const struct pgo_site_index *index, const struct pgo_name *callee);

/* The sites with this very spot or, if there are none, those on its line. */
struct pgo_postings pgo_sites_near_spot(const struct pgo_site_index *index, struct pgo_spot spot);

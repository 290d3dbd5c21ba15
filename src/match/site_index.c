#include "match/site_index.h"

enum { PHRASE_LEN = 16 };

static uint64_t key_of_spot(uint32_t line, uint32_t column) {
    return (uint64_t)line << 32 | column;
}

static uint64_t key_of_callee(const struct pgo_name *callee) {
    return callee ? callee->id + 1ULL : 0;
}

int pgo_posting_compare(const void *left, const void *right) {
    const struct pgo_posting *a = left, *b = right;
    return PGO_COMPARE(a->key, b->key) ?: PGO_COMPARE(a->site, b->site);
}

uint64_t *pgo_phrases(const struct pgo_outline *outline, const struct pgo_name *const *successors) {
    uint64_t *phrases = g_new0(uint64_t, outline->sites.len), phrase = 0;
    for (uint32_t i = outline->sites.len; i-- > 0;) {
        if (outline->sites.at[i].callees.len == 0)
            continue;
        const struct pgo_name *callee = outline->sites.at[i].callees.at[0];
        if (successors && successors[callee->id])
            callee = successors[callee->id];
        /* Each callee's bits have been shifted out after PHRASE_LEN more. */
        phrases[i] = phrase = (phrase << 64 / PHRASE_LEN) + callee->hash;
    }
    return phrases;
}

void pgo_site_index_init(struct pgo_site_index *index, const struct pgo_outline *outline, bool with_spots) {
    *index = (struct pgo_site_index){0};
    g_autofree uint64_t *phrases = pgo_phrases(outline, NULL);
    for (uint32_t i = 0; i < outline->sites.len; i++) {
        const struct pgo_site *site = &outline->sites.at[i];
        PGO_FOREACH (callee, site->callees)
            PGO_PUSH(index->by_callee, (struct pgo_posting){key_of_callee(*callee), i});
        if (site->kind == PGO_SITE_INDIRECT_CALL)
            PGO_PUSH(index->by_callee, (struct pgo_posting){key_of_callee(NULL), i});
        if (phrases[i])
            PGO_PUSH(index->by_phrase, (struct pgo_posting){phrases[i], i});
        if (with_spots)
            PGO_FOREACH (spot, site->spots)
                PGO_PUSH(index->by_spot, (struct pgo_posting){key_of_spot(spot->line, spot->column), i});
    }
    PGO_SORT(index->by_callee, pgo_posting_compare);
    PGO_SORT(index->by_phrase, pgo_posting_compare);
    PGO_SORT(index->by_spot, pgo_posting_compare);
}

void pgo_site_index_deinit(struct pgo_site_index *index) {
    PGO_FREE(index->by_callee);
    PGO_FREE(index->by_phrase);
    PGO_FREE(index->by_spot);
}

struct pgo_postings pgo_postings_between(struct pgo_postings all, uint64_t first_key, uint64_t last_key) {
    uint32_t first = PGO_PARTITION_POINT(posting, all, posting->key < first_key);
    uint32_t end = PGO_PARTITION_POINT(posting, all, posting->key <= last_key);
    return first < end ? (struct pgo_postings){all.at + first, end - first} : (struct pgo_postings){0};
}

struct pgo_postings pgo_sites_calling(const struct pgo_site_index *index, const struct pgo_name *callee) {
    uint64_t key = key_of_callee(callee);
    return pgo_postings_between((struct pgo_postings){index->by_callee.at, index->by_callee.len}, key, key);
}

struct pgo_postings pgo_sites_starting_phrase(const struct pgo_site_index *index, uint64_t phrase) {
    return pgo_postings_between((struct pgo_postings){index->by_phrase.at, index->by_phrase.len}, phrase,
                                phrase);
}

struct pgo_postings pgo_sites_near_spot(const struct pgo_site_index *index, struct pgo_spot spot) {
    struct pgo_postings on_line =
        pgo_postings_between((struct pgo_postings){index->by_spot.at, index->by_spot.len},
                             key_of_spot(spot.line, 0), key_of_spot(spot.line, UINT32_MAX));
    uint64_t key = key_of_spot(spot.line, spot.column);
    struct pgo_postings exact = pgo_postings_between(on_line, key, key);
    return exact.len ? exact : on_line;
}

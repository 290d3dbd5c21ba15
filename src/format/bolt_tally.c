#include "format/bolt_tally.h"

#include "base/saturate.h"
#include "format/bolt_fdata.h"
#include "format/scan.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_SLOT_COUNT = 1 << 8, EVICTION_STEP = 1 << 21 };

struct pgo_tallied_record {
    /* Of its text. A collision of 128 bits is less likely than a fault of the memory. */
    XXH128_hash_t hash;
    enum pgo_fdata_shape shape;
    bool is_counted; /* not if it has only had a weight of 0 */
    struct pgo_tallied_record *next;
    struct pgo_fdata_record sum;
};

void pgo_bolt_tally_deinit(struct pgo_bolt_tally *tally) {
    pgo_arena_deinit(&tally->arena);
    g_free(tally->slots);
}

/* The table */

struct key {
    XXH128_hash_t hash;
    enum pgo_fdata_shape shape;
};

static inline bool has_key(const struct pgo_tallied_record *record, struct key key) {
    return record->hash.low64 == key.hash.low64 && record->hash.high64 == key.hash.high64 &&
           record->shape == key.shape;
}

/* The one that has the key's record, or else an empty one for it. */
static inline struct pgo_tallied_record **slot_for(const struct pgo_bolt_tally *tally, struct key key) {
    for (size_t i = key.hash.low64;; i++) {
        struct pgo_tallied_record **slot = &tally->slots[i & (tally->slot_count - 1)];
        if (!*slot || has_key(*slot, key))
            return slot;
    }
}

static void grow(struct pgo_bolt_tally *tally) {
    g_free(tally->slots);
    tally->slot_count = 2 * tally->slot_count ?: FIRST_SLOT_COUNT;
    tally->slots = g_new0(struct pgo_tallied_record *, tally->slot_count);
    for (struct pgo_tallied_record *record = tally->first; record; record = record->next)
        *slot_for(tally, (struct key){record->hash, record->shape}) = record;
}

/* Finds the record, or adds one with neither places nor counts. Most files have theirs in one order, so the
 * successor of `previous`, which may be NULL, saves a wait for the slot. */
static inline struct pgo_tallied_record *
record_for(struct pgo_bolt_tally *tally, const struct pgo_tallied_record *previous, struct key key) {
    if (previous && previous->next && has_key(previous->next, key))
        return previous->next;
    if (tally->record_count >= tally->slot_count / 2)
        grow(tally);
    struct pgo_tallied_record **slot = slot_for(tally, key);
    if (!*slot) {
        *slot = pgo_arena_alloc(&tally->arena, sizeof **slot);
        **slot = (struct pgo_tallied_record){.hash = key.hash, .shape = key.shape};
        *(tally->last ? &tally->last->next : &tally->first) = *slot;
        tally->last = *slot;
        tally->record_count++;
    }
    return *slot;
}

static inline void add_counts(struct pgo_tallied_record *record, uint64_t count, uint64_t mispredicts,
                              uint64_t weight) {
    pgo_accumulate(&record->sum.count, pgo_saturating_multiply(count, weight));
    pgo_accumulate(&record->sum.mispredicts, pgo_saturating_multiply(mispredicts, weight));
    record->is_counted |= weight > 0;
}

/* Reading */

/* Cuts a blank and a number off the end, unless that has so many digits that it might not fit. */
static inline bool cut_count(struct pgo_text *text, uint64_t *ret) {
    const char *at = text->end - 1;
    const char *limit = text->end - MIN(pgo_text_len(*text), (size_t)PGO_MAX_DECIMAL_SIZE);
    uint64_t value = 0;
    for (uint64_t place = 1; at > limit && *at >= '0' && *at <= '9'; at--, place *= 10)
        value += place * (*at - '0');
    if (at == text->end - 1 || !pgo_is_blank(*at))
        return false;
    text->end = at;
    *ret = value;
    return true;
}

__attribute__((flatten)) static struct pgo_error *read_lines(struct pgo_bolt_tally *tally,
                                                             struct pgo_fdata_parser *parser,
                                                             struct pgo_text rest, uint64_t weight) {
    size_t evicted = 0;
    struct pgo_tallied_record *record = NULL;
    for (struct pgo_text line; pgo_text_next_line(&rest, &line);) {
        pgo_text_skip_blanks(&line);
        enum pgo_fdata_shape shape = pgo_fdata_shape_of(line, parser->has_branches);
        struct pgo_text places = line;
        uint64_t count = 0, mispredicts = 0;
        bool has_counts =
            cut_count(&places, &count) && (shape != PGO_FDATA_OF_BRANCH || cut_count(&places, &mispredicts));
        /* With the blank after them, the places of one line are never the whole of another. */
        size_t key_len = has_counts ? pgo_text_len(places) + 1 : pgo_text_len(line);
        record = record_for(tally, record, (struct key){XXH3_128bits(line.at, key_len), shape});
        if (!has_counts || !record->sum.from.name) {
            struct pgo_fdata_record parsed;
            PGO_TRY(pgo_fdata_parse_record(parser, line, &parsed));
            record->sum.from = parsed.from;
            record->sum.to = parsed.to;
            count = parsed.count;
            mispredicts = parsed.mispredicts;
        }
        add_counts(record, count, mispredicts, weight);
        pgo_evict_up_to(parser->file, line.at, EVICTION_STEP, &evicted);
    }
    return NULL;
}

struct pgo_error *pgo_bolt_tally_read(struct pgo_bolt_tally *tally, const struct pgo_file *file,
                                      uint64_t weight, struct pgo_bolt_profile *profile) {
    struct pgo_text text;
    PGO_TRY(pgo_text_of_file(file, &text));
    PGO_TRY(pgo_check_line_ends(file, text));
    const char *newline = memrchr(text.at, '\n', pgo_text_len(text));
    struct pgo_text unfinished = {newline ? newline + 1 : text.at, text.end};
    text.end = unfinished.at;
    pgo_fdata_parse_headers(&text, profile);
    struct pgo_fdata_parser parser = {file, profile->names, .has_branches = profile->header.has_branches};
    PGO_TRY(read_lines(tally, &parser, text, weight));
    return pgo_text_next_line(&unfinished, &text) ? pgo_bolt_unfinished_line(file) : NULL;
}

/* The result */

void pgo_bolt_tally_add(struct pgo_bolt_tally *sum, const struct pgo_bolt_tally *term) {
    struct pgo_tallied_record *same = NULL;
    for (const struct pgo_tallied_record *record = term->first; record; record = record->next) {
        if (!record->is_counted)
            continue;
        same = record_for(sum, same, (struct key){record->hash, record->shape});
        same->sum.from = record->sum.from;
        same->sum.to = record->sum.to;
        add_counts(same, record->sum.count, record->sum.mispredicts, 1);
    }
}

/* Appends the records from `first` on that are of its function, and returns the next. */
static const struct pgo_tallied_record *fill_function(const struct pgo_tallied_record *first,
                                                      struct pgo_bolt_profile *profile) {
    const struct pgo_bolt_place from = first->sum.from;
    struct pgo_bolt_function *function = pgo_bolt_profile_function(profile, from.name, from.is_symbol);
    const struct pgo_tallied_record *end = first;
    size_t branch_count = function->branches.len;
    for (; end && end->is_counted && end->sum.from.name == from.name &&
           end->sum.from.is_symbol == from.is_symbol;
         end = end->next)
        branch_count += end->shape == PGO_FDATA_OF_BRANCH;
    PGO_RESERVE_IN(&profile->arena, function->branches, branch_count);

    for (const struct pgo_tallied_record *record = first; record != end; record = record->next) {
        const struct pgo_fdata_record *sum = &record->sum;
        const struct pgo_bolt_branch branch = {sum->from.offset, sum->to, sum->count, sum->mispredicts};
        if (record->shape == PGO_FDATA_OF_BRANCH)
            PGO_PUSH_IN(&profile->arena, function->branches, branch);
        else if (record->shape == PGO_FDATA_OF_ACCESS)
            PGO_PUSH_IN(&profile->arena, function->accesses, branch);
        else
            PGO_PUSH_IN(&profile->arena, function->samples,
                        (struct pgo_bolt_sample){branch.from, branch.count});
    }
    return end;
}

void pgo_bolt_tally_fill(const struct pgo_bolt_tally *tally, struct pgo_bolt_profile *profile) {
    for (const struct pgo_tallied_record *record = tally->first; record;)
        record = record->is_counted ? fill_function(record, profile) : record->next;
}

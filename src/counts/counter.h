/* The table that one thread counts traces in. Adding to it is the innermost loop of `gen`, so it is
 * open-addressed, inline, and small enough to stay in cache. A zeroed counter is empty and ready. */
#pragma once

#include "base/hash.h"
#include "counts/counts.h"

#include <stdbool.h>

struct pgo_counter_slot {
    uint64_t branch; /* from << 32 | to */
    uint32_t next_from;
    uint32_t count; /* 0 in a free slot */
};

struct pgo_counter {
    struct pgo_counter_slot *slots;
    unsigned shift; /* takes a hash to a slot */
    size_t used;
    pgo_traces overflow; /* what a slot's 32 bits could not hold */
};

void pgo_counter_deinit(struct pgo_counter *counter);

/* Must precede pgo_counter_add(). Calling it again costs nothing. */
void pgo_counter_prepare(struct pgo_counter *counter);

/* The rare cases of pgo_counter_add(): a new trace, or a full slot. */
void pgo_counter_add_rarely(struct pgo_counter *counter, uint64_t branch, uint32_t next_from, uint64_t count);

/* The slot of a trace, or the free one where it belongs. */
static inline struct pgo_counter_slot *pgo_counter_find(const struct pgo_counter *counter, uint64_t branch,
                                                        uint32_t next_from) {
    uint64_t hash = pgo_scatter(branch + next_from * 0xc2b2ae3d27d4eb4fULL);
    for (;; hash += 1ULL << counter->shift) {
        struct pgo_counter_slot *slot = &counter->slots[hash >> counter->shift];
        if (G_LIKELY(slot->branch == branch && slot->next_from == next_from) || slot->count == 0)
            return slot;
    }
}

static inline void pgo_counter_add(struct pgo_counter *counter, uint32_t from, uint32_t to,
                                   uint32_t next_from, uint64_t count) {
    uint64_t branch = (uint64_t)from << 32 | to;
    struct pgo_counter_slot *slot = pgo_counter_find(counter, branch, next_from);
    if (G_LIKELY(slot->count && count <= UINT32_MAX - slot->count))
        slot->count += count;
    else
        pgo_counter_add_rarely(counter, branch, next_from, count);
}

/* Empties the counter. The caller frees the result with PGO_FREE. */
pgo_traces pgo_counter_finish(struct pgo_counter *counter);

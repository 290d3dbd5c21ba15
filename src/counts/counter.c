#include "counts/counter.h"

#include "counts/table.h"

/* A collision costs a mispredicted branch, so the table is kept sparse, and a small one grows fourfold. */
enum { FIRST_SLOT_BITS = 8, SMALL_SLOT_COUNT = 1 << 16, SLOTS_PER_TRACE = 2 };

static size_t slot_count(const struct pgo_counter *counter) {
    return counter->slots ? (size_t)1 << (64 - counter->shift) : 0;
}

static struct pgo_trace trace_of(uint64_t branch, uint32_t next_from, uint64_t count) {
    return (struct pgo_trace){branch >> 32, (uint32_t)branch, next_from, .count = count};
}

void pgo_counter_deinit(struct pgo_counter *counter) {
    g_free(counter->slots);
    PGO_FREE(counter->overflow);
    *counter = (struct pgo_counter){0};
}

static void grow(struct pgo_counter *counter) {
    size_t old_count = slot_count(counter);
    g_autofree struct pgo_counter_slot *old = counter->slots;
    counter->shift = old ? counter->shift - 1 - (old_count < SMALL_SLOT_COUNT) : 64 - FIRST_SLOT_BITS;
    counter->slots = pgo_table_create(64 - counter->shift, sizeof *counter->slots);
    for (size_t i = 0; i < old_count; i++)
        if (old[i].count)
            *pgo_counter_find(counter, old[i].branch, old[i].next_from) = old[i];
}

void pgo_counter_prepare(struct pgo_counter *counter) {
    if (!counter->slots)
        grow(counter);
}

void pgo_counter_add_rarely(struct pgo_counter *counter, uint64_t branch, uint32_t next_from,
                            uint64_t count) {
    struct pgo_counter_slot *slot = pgo_counter_find(counter, branch, next_from);
    if (count > UINT32_MAX) {
        PGO_PUSH(counter->overflow, trace_of(branch, next_from, count));
    } else if (slot->count) {
        PGO_PUSH(counter->overflow, trace_of(branch, next_from, slot->count));
        slot->count = count;
    } else if (count) {
        *slot = (struct pgo_counter_slot){branch, next_from, .count = count};
        if (++counter->used * SLOTS_PER_TRACE > slot_count(counter))
            grow(counter);
    }
}

pgo_traces pgo_counter_finish(struct pgo_counter *counter) {
    pgo_traces counts = counter->overflow;
    counter->overflow = (pgo_traces){0};
    PGO_RESERVE(counts, counts.len + counter->used);
    for (size_t i = 0; i < slot_count(counter); i++) {
        const struct pgo_counter_slot *slot = &counter->slots[i];
        if (slot->count)
            PGO_PUSH(counts, trace_of(slot->branch, slot->next_from, slot->count));
    }
    pgo_counter_deinit(counter);
    return counts;
}

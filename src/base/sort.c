#include "base/sort.h"

#include <stdbool.h>

enum { FEW = 40, MANY = 1 << 10, NARROW_DIGIT = 8, WIDE_DIGIT = 11 };

static void sort_by_insertion(struct pgo_sort_key *keys, uint32_t count) {
    for (uint32_t i = 1; i < count; i++) {
        const struct pgo_sort_key next = keys[i];
        uint32_t place = i;
        for (; place && keys[place - 1].key > next.key; place--)
            keys[place] = keys[place - 1];
        keys[place] = next;
    }
}

/* The lowest digit first, and only those in which the keys differ. Returns the half that has the result. */
static struct pgo_sort_key *sort_by_digits(struct pgo_sort_key *keys, uint32_t count, uint64_t differing) {
    const uint64_t mask = (1U << (count < MANY ? NARROW_DIGIT : WIDE_DIGIT)) - 1;
    struct pgo_sort_key *spare = keys + count;
    while (differing) {
        const int shift = __builtin_ctzll(differing);
        uint32_t starts[(1 << WIDE_DIGIT) + 1];
        memset(starts, 0, (mask + 2) * sizeof *starts);
        for (uint32_t i = 0; i < count; i++)
            starts[(keys[i].key >> shift & mask) + 1]++;
        for (uint32_t digit = 1; digit <= mask; digit++)
            starts[digit] += starts[digit - 1];
        for (uint32_t i = 0; i < count; i++)
            spare[starts[keys[i].key >> shift & mask]++] = keys[i];
        struct pgo_sort_key *sorted = spare;
        spare = keys;
        keys = sorted;
        differing &= ~(mask << shift);
    }
    return keys;
}

/* Words, since a call to memcpy() for each small item would take longer than the sorting. */
static void permute(void *items, size_t item_size, const struct pgo_sort_key *order, uint32_t count) {
    typedef uint32_t __attribute__((may_alias)) word;
    g_assert(item_size % sizeof(word) == 0);
    const size_t words = item_size / sizeof(word);
    g_autofree word *unsorted = g_memdup2(items, count * item_size);
    word *to = items;
    for (uint32_t i = 0; i < count; i++)
        for (size_t k = 0; k < words; k++)
            *to++ = unsorted[order[i].index * words + k];
}

void pgo_sort_by_keys(void *items, size_t item_size, struct pgo_sort_key *keys, uint32_t count) {
    uint64_t differing = 0;
    bool is_sorted = true;
    for (uint32_t i = 1; i < count; i++) {
        differing |= keys[i].key ^ keys[0].key;
        is_sorted &= keys[i - 1].key <= keys[i].key;
    }
    if (!is_sorted && count <= FEW)
        sort_by_insertion(keys, count);
    if (!is_sorted)
        permute(items, item_size, count <= FEW ? keys : sort_by_digits(keys, count, differing), count);
    g_free(keys);
}

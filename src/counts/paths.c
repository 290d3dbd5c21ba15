#include "counts/paths.h"

#include "base/hash.h"
#include "counts/table.h"

enum { FIRST_SLOT_BITS = 8, SLOTS_PER_PATH = 2 };

void pgo_paths_deinit(struct pgo_paths *paths) {
    PGO_FREE(paths->list);
    g_free(paths->slots);
    *paths = (struct pgo_paths){0};
}

/* The slot of a path, or the free one where it belongs. */
static uint32_t *find(const struct pgo_paths *paths, struct pgo_path path) {
    unsigned shift = 64 - paths->slot_bits;
    for (uint64_t hash = pgo_scatter((uint64_t)path.label << 32 | path.parent);; hash += 1ULL << shift) {
        uint32_t *slot = &paths->slots[hash >> shift];
        if (*slot == 0 || memcmp(&paths->list.at[*slot - 1], &path, sizeof path) == 0)
            return slot;
    }
}

static void grow(struct pgo_paths *paths) {
    paths->slot_bits = MAX(paths->slot_bits + 1, (unsigned)FIRST_SLOT_BITS);
    g_free(paths->slots);
    paths->slots = pgo_table_create(paths->slot_bits, sizeof *paths->slots);
    for (uint32_t id = 1; id <= paths->list.len; id++)
        *find(paths, pgo_path_at(paths->list, id)) = id;
}

uint32_t pgo_paths_extend(struct pgo_paths *paths, uint32_t parent, uint32_t label) {
    if (!paths->slots || (size_t)paths->list.len * SLOTS_PER_PATH >> paths->slot_bits)
        grow(paths);
    struct pgo_path path = {parent, label};
    uint32_t *slot = find(paths, path);
    if (*slot == 0) {
        PGO_PUSH(paths->list, path);
        *slot = paths->list.len;
    }
    return *slot;
}

/* Where the first repeat of `n` labels at or after `start` begins, or `len`. Comparing from the far end lets
 * one mismatch rule out up to `n` places. */
static size_t find_repeat(const uint32_t *labels, size_t len, size_t start, size_t n) {
    while (start + n <= len) {
        size_t end = start + n;
        while (end > start && labels[end - 1] == labels[end - 1 - n])
            end--;
        if (end == start)
            return start;
        start = end;
    }
    return len;
}

/* Returns the new length, and lowers `*unchanged` to the number of leading labels that stay in place. */
static size_t drop_repeats(uint32_t *labels, size_t len, size_t n, size_t *unchanged) {
    for (size_t at = n; (at = find_repeat(labels, len, at, n)) < len;) {
        size_t end = at + n;
        while (end + n <= len && memcmp(labels + at, labels + end, n * sizeof *labels) == 0)
            end += n;
        memmove(labels + at, labels + end, (len - end) * sizeof *labels);
        len -= end - at;
        *unchanged = MIN(*unchanged, at);
    }
    return len;
}

/* False only if no label is there twice, as in most paths. */
static bool may_repeat(const uint32_t *labels, size_t len) {
    enum { HASH_BITS = 12 };
    uint64_t seen[(1 << HASH_BITS) / 64] = {0}, again = 0;
    for (size_t i = 0; i < len; i++) {
        const size_t hash = pgo_slot_for(labels[i], HASH_BITS);
        again |= seen[hash / 64] & 1ULL << hash % 64;
        seen[hash / 64] |= 1ULL << hash % 64;
    }
    return again;
}

uint32_t pgo_paths_fold(struct pgo_paths *paths, uint32_t id, uint32_t max_len) {
    uint32_t label_room[PGO_MAX_FOLDED_LABELS], id_room[PGO_MAX_FOLDED_LABELS];
    size_t first = PGO_MAX_FOLDED_LABELS;
    for (; id && first > 0; id = pgo_path_at(paths->list, id).parent) {
        id_room[--first] = id;
        label_room[first] = pgo_path_at(paths->list, id).label;
    }
    uint32_t *labels = label_room + first;
    size_t len = PGO_MAX_FOLDED_LABELS - first, unchanged = id ? 0 : len;
    if (may_repeat(labels, len))
        for (size_t n = 1; 2 * n <= len; n++)
            len = drop_repeats(labels, len, n, &unchanged);

    size_t next = len > max_len ? len - max_len : unchanged;
    uint32_t folded = len <= max_len && unchanged ? id_room[first + unchanged - 1] : 0;
    for (; next < len; next++)
        folded = pgo_paths_extend(paths, folded, labels[next]);
    return folded;
}

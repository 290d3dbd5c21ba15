#include "perf/deferred.h"

#include "base/sort.h"

struct pgo_deferred_chain {
    uint64_t cookie;
    GBytes *frames;
};

void pgo_deferred_chains_deinit(struct pgo_deferred_chains *deferred) {
    PGO_FREE(deferred->chains);
    g_clear_pointer(&deferred->distinct, g_hash_table_unref);
}

struct pgo_error *pgo_deferred_chains_add(struct pgo_deferred_chains *deferred, struct pgo_cursor body) {
    const uint64_t cookie = pgo_cursor_u64(&body), count = pgo_cursor_u64(&body);
    const struct pgo_frame_address *frames = pgo_cursor_take_array(&body, count, sizeof *frames);
    PGO_TRY(pgo_cursor_check(&body, "a deferred call chain"));
    if (!deferred->distinct)
        deferred->distinct =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(GBytes) copy = g_bytes_new(frames, count * sizeof *frames);
    GBytes *kept = g_hash_table_lookup(deferred->distinct, copy);
    if (!kept)
        g_hash_table_add(deferred->distinct, kept = g_steal_pointer(&copy));
    PGO_PUSH(deferred->chains, (struct pgo_deferred_chain){cookie, kept});
    return NULL;
}

void pgo_deferred_chains_sort(struct pgo_deferred_chains *deferred) {
    PGO_SORT_BY_KEY(chain, deferred->chains, chain->cookie);
}

void pgo_deferred_chains_append(const struct pgo_deferred_chains *deferred, uint64_t cookie,
                                pgo_chain *chain) {
    const struct pgo_deferred_chain *found =
        PGO_FIND(each, deferred->chains, PGO_COMPARE(each->cookie, cookie));
    size_t size = 0;
    const struct pgo_frame_address *frames = found ? g_bytes_get_data(found->frames, &size) : NULL;
    for (size_t i = 0; frames && i < size / sizeof *frames; i++)
        PGO_PUSH(*chain, frames[i]);
}

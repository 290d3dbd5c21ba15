/* A process gets all of its mappings from its start, and each once more at its place in the file. An exec is
 * left out: whatever runs after it has a mapping of its own, which replaces the old one. */
#include "perf/unordered.h"

static int by_process(const void *left, const void *right) {
    const struct pgo_change *a = left, *b = right;
    return PGO_COMPARE(a->pid, b->pid) ?: PGO_COMPARE(a->serial, b->serial);
}

static void add_at(pgo_changes *changes, struct pgo_change change, uint64_t time) {
    change.time = time;
    change.serial = changes->len;
    PGO_PUSH(*changes, change);
}

/* Backwards, so that the first mapping of an address stays. */
static void add_beginning(pgo_changes *changes, pgo_changes life, const struct pgo_change *fork,
                          uint64_t time) {
    if (fork)
        add_at(changes, *fork, time);
    for (uint32_t i = life.len; i--;)
        if (life.at[i].kind == PGO_CHANGE_MAP)
            add_at(changes, life.at[i], time);
}

/* `life` has the changes of one process, of which at most one is a fork. Parents mostly have lower ids, and
 * so have begun when their children do; at its own place, a fork finds the parent in any case. */
static void add_life(pgo_changes *changes, pgo_changes life, const struct pgo_change *fork, bool is_first) {
    if (is_first)
        add_beginning(changes, life, fork, 0);
    if (fork)
        add_beginning(changes, life, fork, fork->time);
    PGO_FOREACH (change, life) {
        if (change->kind != PGO_CHANGE_MAP)
            continue;
        add_at(changes, *change, change->time);
        if (fork && change < fork)
            add_at(changes, *change, fork->time);
    }
}

void pgo_changes_allow_for_disorder(pgo_changes *changes) {
    PGO_LOCAL(pgo_changes, old);
    old = *changes;
    *changes = (pgo_changes){0};
    PGO_SORT(old, by_process);
    for (uint32_t first = 0, end; first < old.len; first = end) {
        const struct pgo_change *fork = NULL;
        for (end = first; end < old.len && old.at[end].pid == old.at[first].pid; end++) {
            if (old.at[end].kind == PGO_CHANGE_FORK && fork)
                break; /* The id has passed to another process. */
            fork = old.at[end].kind == PGO_CHANGE_FORK ? &old.at[end] : fork;
        }
        add_life(changes, (pgo_changes){old.at + first, .len = end - first}, fork,
                 first == 0 || old.at[first - 1].pid != old.at[first].pid);
    }
}

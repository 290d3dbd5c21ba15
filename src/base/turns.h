/* Lets the tasks of a parallel loop do one step in the order of their indices. As the loop starts its tasks
 * in that order, the one whose turn it is is always running. */
#pragma once

#include <glib.h>

struct pgo_turns {
    GMutex lock;
    GCond changed;
    size_t next;
};

static inline void pgo_turns_init(struct pgo_turns *turns) {
    g_mutex_init(&turns->lock);
    g_cond_init(&turns->changed);
    turns->next = 0;
}

static inline void pgo_turns_deinit(struct pgo_turns *turns) {
    g_cond_clear(&turns->changed);
    g_mutex_clear(&turns->lock);
}

/* Every task calls both, even one that has failed. The first index is 0. */

static inline void pgo_turns_wait(struct pgo_turns *turns, size_t index) {
    g_mutex_lock(&turns->lock);
    while (turns->next != index)
        g_cond_wait(&turns->changed, &turns->lock);
}

static inline void pgo_turns_pass(struct pgo_turns *turns, size_t next) {
    turns->next = next;
    g_cond_broadcast(&turns->changed);
    g_mutex_unlock(&turns->lock);
}

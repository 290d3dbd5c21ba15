/* Large arrays that are filled from the start and read at random. */
#pragma once

#include <glib.h>
#include <sys/mman.h>

enum { PGO_HUGE_PAGE_SIZE = 2 << 20 };

/* Uninitialised, and touched only as it is used. A burst starts with a cold TLB, so huge pages pay. Free it
 * with g_aligned_free(). */
static inline void *pgo_pool_alloc(size_t count, size_t size) {
    void *pool = g_aligned_alloc(count, size, PGO_HUGE_PAGE_SIZE);
    madvise(pool, count * size, MADV_HUGEPAGE);
    return pool;
}

/* Settings of malloc for a program that does one job and exits. A library leaves them to its host. */
#pragma once

#include <malloc.h>

/* Each step of a job needs the memory that the last one freed. Giving that back to the kernel in between, and
 * asking for it in small pieces, would take up to a quarter of the time. Huge pages would not help a single
 * run: in a virtual machine that returns free memory to its host, they take six times as long to fault in. */
static inline void pgo_heap_keep_freed_memory(void) {
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    mallopt(M_TOP_PAD, 16 << 20);
}

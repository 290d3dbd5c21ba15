/* From run-time addresses to the offsets of counts. */
#pragma once

#include "counts/counts.h"
#include "perf/recording.h"

/* How far ahead of a branch stack the loops that count it fetch from memory. */
enum { PGO_PREFETCH_BYTES = 2048 };

static inline uint32_t pgo_offset_in_window(struct pgo_window window, uint64_t address) {
    uint64_t distance = address - window.start;
    /* Masks keep the compiler from branching: whether a call leaves the binary is hard to predict. */
    return (uint32_t)(window.file_offset + distance) | -(uint32_t)(distance >= window.size);
}

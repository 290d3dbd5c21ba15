/* The framing of perf.data's records. The kernel's types are in perf_event_open(2), and perf's own in Linux's
 * tools/perf/Documentation/perf.data-file-format.txt. */
#pragma once

#include "base/cursor.h"

#include <linux/perf_event.h>

enum {
    PGO_RECORD_DEFERRED_CHAIN = 22,
    PGO_RECORD_LAST_OF_KERNEL = 22,
    PGO_RECORD_FIRST_OF_PERF = 64,
    PGO_RECORD_ATTR = 64,
    PGO_RECORD_TRACING_DATA = 66,
    PGO_RECORD_BUILD_ID = 67,
    PGO_RECORD_AUXTRACE = 71,
    PGO_RECORD_FEATURE = 80,
    PGO_RECORD_COMPRESSED = 81,
    PGO_RECORD_COMPRESSED_PADDED = 83,
    PGO_RECORD_LAST_OF_PERF = 86,
};

struct pgo_perf_record {
    uint32_t type;
    uint16_t misc;
    struct pgo_cursor body;
};

/* On failure `in` has failed. */
static inline __attribute__((always_inline)) struct pgo_perf_record
pgo_perf_next_record(struct pgo_cursor *in) {
    struct pgo_perf_record record;
    record.type = pgo_cursor_u32(in);
    record.misc = pgo_cursor_u16(in);
    uint16_t size = pgo_cursor_u16(in);
    record.body = pgo_cursor_slice(in, size - sizeof(struct perf_event_header));
    /* These two are followed by a payload that their size does not cover. */
    if (record.type == PGO_RECORD_AUXTRACE)
        pgo_cursor_take(in, pgo_cursor_u64(&record.body));
    else if (record.type == PGO_RECORD_TRACING_DATA)
        pgo_cursor_take(in, pgo_cursor_u32(&record.body));
    return record;
}

static inline bool pgo_perf_record_is_compressed(uint32_t type) {
    return type == PGO_RECORD_COMPRESSED || type == PGO_RECORD_COMPRESSED_PADDED;
}

static inline bool pgo_perf_is_of_guest(uint16_t misc) {
    unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    return mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER;
}

/* The bytes taken by those of the one-word `fields` that `format` asks for. */
static inline size_t pgo_perf_size_of_fields(uint64_t format, uint64_t fields) {
    size_t size = 0;
    for (uint64_t present = format & fields; present; present &= present - 1)
        size += sizeof(uint64_t);
    return size;
}

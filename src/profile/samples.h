/* The samples of one function, with those of the functions inlined into it.
 *
 * All parts live in an arena, and all names in one table. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/names.h"
#include "base/vector.h"

#include <stdint.h>

/* No reader or builder makes a deeper tree, so that walks may recurse. */
enum { PGO_MAX_INLINE_DEPTH = 1000 };

/* No compiler reads a file with more. */
enum { PGO_MAX_LINE_OFFSET = 0xffff };

/* The index of the probe in a function's first block. */
enum { PGO_ENTRY_PROBE = 1 };

/* A place in a function. In a probe profile, `line_offset` is the probe's index. */
struct pgo_location {
    uint32_t line_offset; /* from the line of the function's declaration */
    uint32_t discriminator;
};

static inline uint64_t pgo_location_key(struct pgo_location location) {
    return (uint64_t)location.line_offset << 32 | location.discriminator;
}

static inline int pgo_location_compare(struct pgo_location a, struct pgo_location b) {
    return PGO_COMPARE(pgo_location_key(a), pgo_location_key(b));
}

enum { PGO_MAX_LOCATION_SIZE = sizeof "4294967295.4294967295" };

/* Spells it as "12", or with a discriminator as "12.3", and returns the end. */
static inline char *pgo_put_location(char *at, struct pgo_location location) {
    at = pgo_put_decimal(at, location.line_offset);
    if (!location.discriminator)
        return at;
    *at++ = '.';
    return pgo_put_decimal(at, location.discriminator);
}

/* How often a place ran. A count of 0 says "never"; a place with no record is unknown. */
struct pgo_line {
    struct pgo_location location;
    uint64_t count;
};

/* How often a call went to a function, or through a vtable. */
struct pgo_target {
    struct pgo_location location;
    const struct pgo_name *name;
    uint64_t count;
};

typedef PGO_VECTOR(struct pgo_target) pgo_targets;

/* Steps `*rest` over its leading targets that lie at `location`, and returns those. */
static inline pgo_targets pgo_targets_take(pgo_targets *rest, struct pgo_location location) {
    pgo_targets taken = {.at = rest->at};
    while (taken.len < rest->len && pgo_location_compare(rest->at[taken.len].location, location) == 0)
        taken.len++;
    if (taken.len) {
        rest->at += taken.len;
        rest->len -= taken.len;
    }
    return taken;
}

/* What the pre-inliner knew of a function in one calling context: the bits of `attributes`. */
enum pgo_attribute {
    PGO_WAS_INLINED = 1,
    PGO_SHOULD_BE_INLINED = 2,
    PGO_DUPLICATED_INTO_BASE = 4, /* the function's top-level samples include these */
};

/* Each vector is sorted by location, then by name, and holds no key twice. */
struct pgo_samples {
    const struct pgo_name *name;
    struct pgo_location call_site; /* in the caller, if this is an inlinee */
    uint64_t total;                /* inlinees included */
    uint64_t head;                 /* entries into the function */
    uint64_t checksum;             /* of the CFG, in a probe profile */
    uint32_t attributes;
    uint32_t precedence;         /* private to algebra.c: of the term that gave the attributes */
    struct pgo_samples **rivals; /* see algebra.h: the samples with other checksums */
    PGO_VECTOR(struct pgo_line) lines;
    pgo_targets targets; /* each has a line at its location */
    pgo_targets vtables;
    PGO_VECTOR(struct pgo_samples *) inlinees;
};

/* The order of targets, vtables and inlinees. */
static inline int pgo_call_compare(struct pgo_location a, const struct pgo_name *a_callee,
                                   struct pgo_location b, const struct pgo_name *b_callee) {
    return pgo_location_compare(a, b) ?: (a_callee == b_callee ? 0 : pgo_name_compare(a_callee, b_callee));
}

/* Each finds a record, or adds a zeroed one. A line or target stays put only until the next is added. */
struct pgo_line *pgo_samples_line(struct pgo_arena *arena, struct pgo_samples *samples,
                                  struct pgo_location location);
struct pgo_target *pgo_samples_target(struct pgo_arena *arena, struct pgo_samples *samples,
                                      struct pgo_location location, const struct pgo_name *callee);
struct pgo_samples *pgo_samples_inlinee(struct pgo_arena *arena, struct pgo_samples *samples,
                                        struct pgo_location call_site, const struct pgo_name *callee);

/* NULL if there is none. */
struct pgo_samples *pgo_samples_find_inlinee(const struct pgo_samples *samples, struct pgo_location call_site,
                                             const struct pgo_name *callee);

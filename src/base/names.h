/* Interned symbol names: within one table, equal names are the same pointer.
 *
 * One table serves every profile and binary of a job, and outlives them. Threads may share it. */
#pragma once

#include "base/guard.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* With -funique-internal-linkage-names, Clang ends a local symbol with this and a number. */
#define PGO_UNIQUE_SUFFIX ".__uniq."

struct pgo_name {
    uint64_t hash;         /* of the text; the same in every run */
    _Atomic uint64_t guid; /* a cache: use pgo_name_guid() */
    uint32_t id;           /* dense, for side tables; it depends on thread timing, so never order by it */
    uint32_t len;
    bool is_guid; /* only the GUID is known, and `text` is that in decimal */
    char text[];  /* ends with a NUL */
};

struct pgo_names;

struct pgo_names *pgo_names_create(void);
void pgo_names_destroy(struct pgo_names *names);
PGO_DEFINE_OWNED(pgo_names)

const struct pgo_name *pgo_names_intern(struct pgo_names *names, const char *text, size_t len);
const struct pgo_name *pgo_names_intern_string(struct pgo_names *names, const char *text);

/* Starts to fetch from memory what interning the name will need. In a large table that wait is most of the
 * cost, and other work can fill it. */
void pgo_names_prefetch(const struct pgo_names *names, const char *text, size_t len);

/* The stand-in for a name that a profile stores as a hash. It differs from every name with text. */
const struct pgo_name *pgo_names_intern_guid(struct pgo_names *names, uint64_t guid);

/* Whether any such stand-in exists. */
bool pgo_names_has_guids(const struct pgo_names *names);

/* One more than the largest id so far. */
uint32_t pgo_names_count(const struct pgo_names *names);

/* LLVM's GUID: the low 64 bits of the MD5 of the name. */
uint64_t pgo_guid(const char *text, size_t len);

static inline uint64_t pgo_name_guid(const struct pgo_name *name) {
    uint64_t guid = name->guid;
    if (!guid && !name->is_guid)
        ((struct pgo_name *)name)->guid = guid = pgo_guid(name->text, name->len);
    return guid;
}

/* The order of LLVM's profiles: bare GUIDs by value, then names by their bytes. */
int pgo_name_compare(const struct pgo_name *a, const struct pgo_name *b);

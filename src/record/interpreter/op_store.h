/* Decoded code. It is kept by the contents of its page rather than by address, so it never goes stale, and
 * processes share it wherever they map it: a build decodes its compiler once. A struct pgo_code_cache only
 * remembers which contents an address had. */
#pragma once

#include "record/interpreter/compile.h"
#include "record/interpreter/effects.h"
#include "record/interpreter/stubs.h"

enum { PGO_VISITED_PAGES = 512 };

struct pgo_op_store {
    /* Two direct-mapped short cuts: to the pages that this burst has checked, and from keys to `ops`. */
    struct pgo_visited_page {
        uint64_t tag; /* see pgo_page_tag() */
        uint32_t page;
    } visited[PGO_VISITED_PAGES];
    uint32_t *recent;

    struct pgo_op *ops;          /* they never move */
    struct pgo_effects *effects; /* of each, once it is needed */
    uint32_t op_count;
    GHashTable *op_of_key;
    GPtrArray *pages;     /* each one's GBytes, by identifier from 1 */
    GHashTable *by_bytes; /* to the identifier */
    uint32_t vdso_pages;  /* they have the first identifiers */
    struct pgo_executable executable;
    struct pgo_native_stubs stubs;
    struct pgo_compiler compiler;
    uint64_t epoch; /* tells caches whether their identifiers are from this lifetime of this store */
    struct pgo_code_cache *cache;
};

/* Never 0. */
PGO_INLINE uint64_t pgo_page_tag(uint64_t address) {
    return address / PGO_PAGE_SIZE + 1;
}

void pgo_op_store_init(struct pgo_op_store *store);
void pgo_op_store_deinit(struct pgo_op_store *store);

/* Starts a burst in the address space of `cache`. If the store is full, it starts afresh. */
void pgo_op_store_begin(struct pgo_op_store *store, struct pgo_code_cache *cache);

/* Returns the operation at `address`, and makes its page the machine's running one; or returns NULL, with the
 * reason in the machine's view. */
const struct pgo_op *pgo_op_store_find(struct pgo_op_store *store, struct pgo_machine *machine,
                                       uint64_t address);

/* The slow path of pgo_op_store_follow(). */
const struct pgo_op *pgo_op_store_link(struct pgo_op_store *store, struct pgo_machine *machine,
                                       const struct pgo_op *from, uint64_t address);

/* The same as pgo_op_store_find(), but quicker where `from` has led to `address` before. */
PGO_INLINE const struct pgo_op *pgo_op_store_follow(struct pgo_op_store *store, struct pgo_machine *machine,
                                                    const struct pgo_op *from, uint64_t address) {
    const struct pgo_visited_page *visited = &store->visited[address / PGO_PAGE_SIZE % PGO_VISITED_PAGES];
    const struct pgo_op *op = &store->ops[from->link];
    if (G_UNLIKELY(visited->tag != pgo_page_tag(address) ||
                   op->key != visited->page * PGO_PAGE_SIZE + address % PGO_PAGE_SIZE))
        return pgo_op_store_link(store, machine, from, address);
    machine->registers[PGO_CODE_BASE] = address - address % PGO_PAGE_SIZE;
    return op;
}

/* The same for an instruction that straddles two pages. */
const struct pgo_op *pgo_op_store_enter_seam(struct pgo_op_store *store, struct pgo_machine *machine,
                                             uint64_t address);

/* Compiles what has been decoded since the last call. */
void pgo_op_store_compile(struct pgo_op_store *store);

/* The handler of `op`, which runs it alone even if it has been compiled. */
pgo_handler *pgo_op_store_handler(const struct pgo_op_store *store, const struct pgo_op *op);

const struct pgo_effects *pgo_op_store_effects(struct pgo_op_store *store, const struct pgo_op *op);

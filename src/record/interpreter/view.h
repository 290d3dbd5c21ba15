/* A burst's private view of the thread's memory. Pages are copied when first touched, stores go to the
 * copies, and any byte may be marked unknown. */
#pragma once

#include "base/vector.h"
#include "record/interpreter/step.h"

enum { PGO_PAGE_BITS = 12, PGO_PAGE_SIZE = 1 << PGO_PAGE_BITS, PGO_TLB_SIZE = 1024, PGO_MAX_ACCESS = 64 };

struct pgo_view_page {
    uint64_t number;
    uint8_t *bytes;   /* NULL until it is used as data */
    uint8_t *unknown; /* a flag per byte, or NULL */
    uint16_t unknown_count;
    uint32_t code; /* which decoded page it is, once it has been run; else 0 */
    bool is_written;
};

/* A short cut to a page with no unknown bytes. An empty one has a `start` that belongs in another entry. */
struct pgo_tlb_entry {
    uint64_t start;
    uint8_t *bytes;
};

struct pgo_memory_view {
    struct pgo_tlb_entry readable[PGO_TLB_SIZE], writable[PGO_TLB_SIZE];
    uint8_t bounce[PGO_MAX_ACCESS];
    enum pgo_op_step failure; /* why the last function to return NULL did */

    uint32_t pages_read;
    const struct pgo_stopped_thread *thread;
    GHashTable *by_number;
    struct pgo_view_page *pages;
    uint8_t *buffers;
    uint32_t page_count, buffer_count;
};

void pgo_view_init(struct pgo_memory_view *view);
void pgo_view_deinit(struct pgo_memory_view *view);

/* Forgets all pages, and turns to `thread`. */
void pgo_view_reset(struct pgo_memory_view *view, const struct pgo_stopped_thread *thread);

/* The record of the page at `address`, which need not have been read; or NULL. */
struct pgo_view_page *pgo_view_page(struct pgo_memory_view *view, uint64_t address);

/* Copies the page at `address` from the thread itself. */
enum pgo_op_step pgo_view_fetch(struct pgo_memory_view *view, uint64_t address, uint8_t *bytes);

/* Accesses of any size. A read of unknown bytes is PGO_STEP_UNKNOWN; NULL `bytes` write unknown ones. */
enum pgo_op_step pgo_view_read(struct pgo_memory_view *view, uint64_t address, size_t size, void *bytes);
enum pgo_op_step pgo_view_write(struct pgo_memory_view *view, uint64_t address, size_t size,
                                const void *bytes);

/* A hash of all that has been written. */
uint64_t pgo_view_digest(const struct pgo_memory_view *view);

/* The slow path of pgo_view_load(). */
const void *pgo_view_load_slowly(struct pgo_memory_view *view, uint64_t address, size_t size);

/* Whether the access lies within a page that `tlb` has, and where. */
PGO_INLINE bool pgo_tlb_find(const struct pgo_tlb_entry *tlb, uint64_t address, size_t size,
                             uint8_t **bytes) {
    const struct pgo_tlb_entry *entry = &tlb[address / PGO_PAGE_SIZE % PGO_TLB_SIZE];
    if (G_UNLIKELY(address - entry->start > PGO_PAGE_SIZE - size))
        return false;
    *bytes = entry->bytes + (address - entry->start);
    return true;
}

/* Up to PGO_MAX_ACCESS bytes, which last until the next access; or NULL. */
PGO_INLINE const void *pgo_view_load(struct pgo_memory_view *view, uint64_t address, size_t size) {
    uint8_t *copy;
    return pgo_tlb_find(view->readable, address, size, &copy) ? copy
                                                              : pgo_view_load_slowly(view, address, size);
}

/* Stores up to PGO_MAX_ACCESS bytes. */
PGO_INLINE enum pgo_op_step pgo_view_store(struct pgo_memory_view *view, uint64_t address, size_t size,
                                           const void *bytes) {
    uint8_t *copy;
    if (pgo_tlb_find(view->writable, address, size, &copy)) {
        memcpy(copy, bytes, size);
        return PGO_STEP_NEXT;
    }
    /* The copy lets the caller's value stay in a register. */
    return pgo_view_write(view, address, size, memcpy(view->bounce, bytes, size));
}

/* A burst's private view of the thread's memory. Pages are copied when first touched, stores go to the
 * copies, and any byte may be marked unknown. */
#pragma once

#include "base/vector.h"
#include "record/interpreter/step.h"

enum { PGO_PAGE_BITS = 12, PGO_PAGE_SIZE = 1 << PGO_PAGE_BITS, PGO_TLB_SIZE = 1024, PGO_MAX_ACCESS = 64 };

struct pgo_view_page {
    uint64_t number;
    uint8_t *bytes;   /* NULL until it is used as data */
    uint8_t *unknown; /* a flag per byte, or NULL for none */
    uint32_t code;    /* which decoded page it is, once it has been run; else 0 */
    bool is_written;
};

/* A short cut to a page with no unknown bytes. Each tag is its number plus one, or 0. */
struct pgo_tlb_entry {
    uint64_t read_tag, write_tag;
    uintptr_t shift; /* from the thread's addresses to the copy's */
};

struct pgo_view {
    struct pgo_tlb_entry tlb[PGO_TLB_SIZE];
    uint8_t bounce[PGO_MAX_ACCESS];
    enum pgo_step failure;   /* why the last function to return NULL did */
    
    uint32_t pages_read;
    const struct pgo_stopped_thread *thread;
    GHashTable *by_number;
    struct pgo_view_page *pages;
    uint8_t *buffers;
    uint32_t page_count, buffer_count;
};

void pgo_view_init(struct pgo_view *view);
void pgo_view_deinit(struct pgo_view *view);

/* Forgets all pages, and turns to `thread`. */
void pgo_view_reset(struct pgo_view *view, const struct pgo_stopped_thread *thread);

/* The record of the page at `address`, which need not have been read; or NULL. */
struct pgo_view_page *pgo_view_page(struct pgo_view *view, uint64_t address);

/* Copies the page at `address` from the thread itself. */
enum pgo_step pgo_view_fetch(struct pgo_view *view, uint64_t address, uint8_t *bytes);

/* Accesses of any size. A read of unknown bytes is PGO_STEP_UNKNOWN; NULL `bytes` write unknown ones. */
enum pgo_step pgo_view_read(struct pgo_view *view, uint64_t address, size_t size, void *bytes);
enum pgo_step pgo_view_write(struct pgo_view *view, uint64_t address, size_t size, const void *bytes);

/* A hash of all that has been written. */
uint64_t pgo_view_digest(const struct pgo_view *view);

/* The slow path of pgo_view_load(). */
const void *pgo_view_load_slowly(struct pgo_view *view, uint64_t address, size_t size);

/* An entry is chosen by the first byte and must match the last, which rules out crossing a page. */
PGO_INLINE struct pgo_tlb_entry *pgo_tlb_entry(struct pgo_view *view, uint64_t address) {
    return &view->tlb[(address >> PGO_PAGE_BITS) % PGO_TLB_SIZE];
}

PGO_INLINE uint64_t pgo_tlb_tag(uint64_t address, size_t size) {
    return ((address + size - 1) >> PGO_PAGE_BITS) + 1;
}

/* Up to PGO_MAX_ACCESS bytes, which last until the next access; or NULL. */
PGO_INLINE const void *pgo_view_load(struct pgo_view *view, uint64_t address, size_t size) {
    const struct pgo_tlb_entry *entry = pgo_tlb_entry(view, address);
    if (G_LIKELY(entry->read_tag == pgo_tlb_tag(address, size)))
        return (const void *)(address + entry->shift);
    return pgo_view_load_slowly(view, address, size);
}

/* Stores up to PGO_MAX_ACCESS bytes. */
PGO_INLINE enum pgo_step pgo_view_store(struct pgo_view *view, uint64_t address, size_t size,
                                        const void *bytes) {
    const struct pgo_tlb_entry *entry = pgo_tlb_entry(view, address);
    if (G_LIKELY(entry->write_tag == pgo_tlb_tag(address, size))) {
        memcpy((void *)(address + entry->shift), bytes, size);
        return PGO_STEP_NEXT;
    }
    /* The copy lets the caller's value stay in a register. */
    return pgo_view_write(view, address, size, memcpy(view->bounce, bytes, size));
}

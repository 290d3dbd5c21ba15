#include "record/interpreter/view.h"

#include "record/interpreter/mxcsr.h"

#include <xxhash.h>

/* Bounds the time and the memory of one burst. */
enum { MAX_PAGES = 4096, MAX_BUFFERS = 2 * MAX_PAGES };

static void set_tlb_entry(struct pgo_tlb_entry *tlb, uint64_t number, uint8_t *bytes) {
    tlb[number % PGO_TLB_SIZE].start = (bytes ? number : ~number) * PGO_PAGE_SIZE;
    tlb[number % PGO_TLB_SIZE].bytes = bytes;
}

static void clear_tlb_entries(struct pgo_memory_view *view, uint64_t number) {
    set_tlb_entry(view->readable, number, NULL);
    set_tlb_entry(view->writable, number, NULL);
}

void pgo_view_init(struct pgo_memory_view *view) {
    for (uint64_t number = 0; number < PGO_TLB_SIZE; number++)
        clear_tlb_entries(view, number);
    view->by_number = g_hash_table_new(NULL, NULL);
    view->pages = g_new(struct pgo_view_page, MAX_PAGES);
    view->buffers = g_aligned_alloc(MAX_BUFFERS, PGO_PAGE_SIZE, PGO_PAGE_SIZE);
}

void pgo_view_deinit(struct pgo_memory_view *view) {
    g_hash_table_unref(view->by_number);
    g_free(view->pages);
    g_aligned_free(view->buffers);
}

void pgo_view_reset(struct pgo_memory_view *view, const struct pgo_stopped_thread *thread) {
    for (uint32_t i = 0; i < view->page_count; i++)
        clear_tlb_entries(view, view->pages[i].number);
    g_hash_table_remove_all(view->by_number);
    view->page_count = view->buffer_count = view->pages_read = 0;
    view->thread = thread;
}

struct pgo_view_page *pgo_view_page(struct pgo_memory_view *view, uint64_t address) {
    uint64_t number = address >> PGO_PAGE_BITS;
    struct pgo_view_page *page = g_hash_table_lookup(view->by_number, (void *)number);
    if (page)
        return page;
    if (view->page_count == MAX_PAGES) {
        view->failure = PGO_END(TOO_LONG);
        return NULL;
    }
    PGO_USE_OWN_MXCSR;
    page = &view->pages[view->page_count++];
    *page = (struct pgo_view_page){.number = number};
    g_hash_table_insert(view->by_number, (void *)number, page);
    return page;
}

enum pgo_op_step pgo_view_fetch(struct pgo_memory_view *view, uint64_t address, uint8_t *bytes) {
    PGO_USE_OWN_MXCSR;
    if (!view->thread->read_page(view->thread->context, address - address % PGO_PAGE_SIZE, bytes))
        return PGO_END(FAULT);
    view->pages_read++;
    return PGO_STEP_NEXT;
}

static uint8_t *take_buffer(struct pgo_memory_view *view) {
    return view->buffers + (size_t)view->buffer_count++ * PGO_PAGE_SIZE;
}

static struct pgo_view_page *data_page(struct pgo_memory_view *view, uint64_t address) {
    struct pgo_view_page *page = pgo_view_page(view, address);
    if (!page || page->bytes)
        return page;
    uint8_t *bytes = take_buffer(view);
    view->failure = pgo_view_fetch(view, address, bytes);
    if (view->failure) {
        view->buffer_count--;
        return NULL;
    }
    page->bytes = bytes;
    return page;
}

static void update_tlb(struct pgo_memory_view *view, const struct pgo_view_page *page) {
    set_tlb_entry(view->readable, page->number, page->unknown_count ? NULL : page->bytes);
    set_tlb_entry(view->writable, page->number,
                  page->unknown_count || !page->is_written ? NULL : page->bytes);
}

enum pgo_op_step pgo_view_read(struct pgo_memory_view *view, uint64_t address, size_t size, void *bytes) {
    for (size_t done = 0, part; done < size; done += part) {
        const struct pgo_view_page *page = data_page(view, address + done);
        if (!page)
            return view->failure;
        size_t offset = (address + done) % PGO_PAGE_SIZE;
        part = MIN(size - done, PGO_PAGE_SIZE - offset);
        if (page->unknown && memchr(page->unknown + offset, true, part))
            return PGO_STEP_UNKNOWN;
        memcpy((uint8_t *)bytes + done, page->bytes + offset, part);
        update_tlb(view, page);
    }
    return PGO_STEP_NEXT;
}

enum pgo_op_step pgo_view_write(struct pgo_memory_view *view, uint64_t address, size_t size,
                                const void *bytes) {
    for (size_t done = 0, part; done < size; done += part) {
        struct pgo_view_page *page = data_page(view, address + done);
        if (!page)
            return view->failure;
        if (page->code)
            return PGO_END(CHANGED_CODE);
        size_t offset = (address + done) % PGO_PAGE_SIZE;
        part = MIN(size - done, PGO_PAGE_SIZE - offset);
        if (bytes)
            memcpy(page->bytes + offset, (const uint8_t *)bytes + done, part);
        else if (!page->unknown)
            page->unknown = memset(take_buffer(view), false, PGO_PAGE_SIZE);
        for (size_t i = offset; page->unknown && i < offset + part; i++) {
            page->unknown_count += !bytes - page->unknown[i];
            page->unknown[i] = !bytes;
        }
        page->is_written = true;
        update_tlb(view, page);
    }
    return PGO_STEP_NEXT;
}

const void *pgo_view_load_slowly(struct pgo_memory_view *view, uint64_t address, size_t size) {
    view->failure = pgo_view_read(view, address, size, view->bounce);
    return view->failure ? NULL : view->bounce;
}

uint64_t pgo_view_digest(const struct pgo_memory_view *view) {
    uint64_t digest = 0;
    for (const struct pgo_view_page *page = view->pages; page < view->pages + view->page_count; page++) {
        if (page->is_written)
            digest = XXH3_64bits_withSeed(page->bytes, PGO_PAGE_SIZE, digest);
        if (page->unknown)
            digest = XXH3_64bits_withSeed(page->unknown, PGO_PAGE_SIZE, digest);
    }
    return digest;
}

#include "record/interpreter/executable.h"

#include "record/interpreter/pool.h"

#include <string.h>

enum { CAPACITY = 96 << 20, MAPPING_SIZE = CAPACITY + PGO_HUGE_PAGE_SIZE, ALIGNMENT = 16 };

static uint8_t *round_up(const uint8_t *address, uintptr_t unit) {
    return (uint8_t *)(((uintptr_t)address + unit - 1) & -unit);
}

void pgo_executable_init(struct pgo_executable *memory) {
    *memory = (struct pgo_executable){0};
    void *mapping = mmap(NULL, MAPPING_SIZE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return;
    madvise(mapping, MAPPING_SIZE, MADV_HUGEPAGE);
    memory->mapping = mapping;
    memory->start = memory->next = round_up(mapping, PGO_HUGE_PAGE_SIZE);
}

void pgo_executable_deinit(struct pgo_executable *memory) {
    if (memory->mapping)
        munmap(memory->mapping, MAPPING_SIZE);
}

void *pgo_executable_append(struct pgo_executable *memory, const void *code, size_t size) {
    uint8_t *place = memory->next;
    if (!memory->mapping || (memory->is_full |= size > (size_t)(CAPACITY - (place - memory->start))))
        return NULL;
    /* Protecting less than a huge page would split it. */
    uint8_t *first = place - (uintptr_t)place % PGO_HUGE_PAGE_SIZE;
    size_t span = round_up(place + size, PGO_HUGE_PAGE_SIZE) - first;
    if (mprotect(first, span, PROT_READ | PROT_WRITE))
        return NULL;
    memcpy(place, code, size);
    if (mprotect(first, span, PROT_READ | PROT_EXEC)) {
        /* A policy refuses the first time. Later, the kernel is out of memory. */
        if (place != memory->start)
            g_error("cannot make the interpreter's code executable again");
        munmap(g_steal_pointer(&memory->mapping), MAPPING_SIZE);
        return NULL;
    }
    memory->next = round_up(place + size, ALIGNMENT);
    return place;
}

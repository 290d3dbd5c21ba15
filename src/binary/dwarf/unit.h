/* The compilation units of one file's .debug_info (DWARF 5, section 7.5.1; versions 2 to 5). Once they are
 * listed nothing changes, so threads may share them. */
#pragma once

#include "binary/dwarf/abbreviations.h"
#include "binary/dwarf/sections.h"

struct pgo_cu {
    const struct pgo_cu_list *list;
    const struct pgo_cu *skeleton; /* of a split unit; otherwise NULL */
    struct pgo_dialect dialect;
    uint64_t offset; /* of its header */
    struct pgo_cursor entries;
    pgo_abbreviations abbreviations;

    /* What its root says. */
    bool is_partial; /* it only holds what other units refer to */
    bool has_code;
    bool has_id; /* it is a skeleton or a split unit */
    uint64_t id;
    const char *split_name;              /* of a skeleton's .dwo file, or NULL */
    const char *build_folder, *producer; /* or "" */
    uint64_t line_table;                 /* an offset, or UINT64_MAX */
    uint64_t base_address;
    uint64_t split_ranges_base;                                 /* of a skeleton before DWARF 5 */
    struct pgo_cursor addresses, string_offsets, range_offsets; /* each at index 0 */
};

struct pgo_cu_list {
    struct pgo_cursor sections[PGO_DEBUG_KINDS];
    const struct pgo_cu_list *supplement; /* what dwz moved out of the file, or NULL */
    PGO_VECTOR(struct pgo_cu) units;      /* in the file's order, without those of types */
    struct pgo_arena arena;
};

/* The list has its sections and its supplement, is otherwise zeroed, and must not move. `skeleton` is NULL
 * unless the sections are split ones. pgo_cu_list_deinit() must follow, even after a failure. */
struct pgo_error *pgo_cu_list_read(struct pgo_cu_list *list, const struct pgo_cu *skeleton);
void pgo_cu_list_deinit(struct pgo_cu_list *list);

/* The unit that holds the byte at `offset` of .debug_info, or NULL. */
const struct pgo_cu *pgo_cu_at(const struct pgo_cu_list *list, uint64_t offset);

/* The offset in .debug_info, or in a unit's share of that, of one of its bytes. */
static inline uint64_t pgo_cu_offset_of(const struct pgo_cu *unit, const uint8_t *byte) {
    return byte - unit->list->sections[PGO_DEBUG_INFO].at;
}

static inline uint64_t pgo_cu_first_entry(const struct pgo_cu *unit) {
    return pgo_cu_offset_of(unit, unit->entries.at);
}

/* NULL if the value is no string, or one that is not there. */
const char *pgo_cu_string(const struct pgo_cu *unit, struct pgo_value value);

/* False if the value is no address, or one that is not there. */
bool pgo_cu_address(const struct pgo_cu *unit, struct pgo_value value, uint64_t *ret);

/* Reads a number from an array of those, if that is long enough. */
static inline bool pgo_table_item(struct pgo_cursor table, uint64_t index, size_t size, uint64_t *ret) {
    pgo_cursor_take_array(&table, index, size);
    *ret = pgo_cursor_uint(&table, size);
    return !table.failed;
}

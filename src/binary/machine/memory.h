/* What a binary holds at an address, or at a place in a section. */
#pragma once

#include "base/cursor.h"
#include "binary/elf.h"

/* The loaded section with bytes at `vaddr`, or NULL. */
const struct pgo_elf_section *pgo_section_at(const struct pgo_elf *elf, uint64_t vaddr);

/* A cursor from `vaddr` to the end of its section; a failed one if there is none. It cannot make errors. */
struct pgo_cursor pgo_memory_at(const struct pgo_elf *elf, uint64_t vaddr);

/* Copies entry `index` of a section that is an array. Returns false past its end, or if `section` is NULL. */
bool pgo_section_entry(const struct pgo_elf_section *section, size_t index, void *ret, size_t size);

/* A string of a string table, which may be NULL; "" if it is not there. */
const char *pgo_section_string(const struct pgo_elf_section *section, size_t offset);

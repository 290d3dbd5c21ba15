#include "binary/machine/memory.h"

const struct pgo_elf_section *pgo_section_at(const struct pgo_elf *elf, uint64_t vaddr) {
    PGO_FOREACH (section, elf->sections)
        if (section->flags & SHF_ALLOC && vaddr - section->vaddr < section->size)
            return section;
    return NULL;
}

struct pgo_cursor pgo_memory_at(const struct pgo_elf *elf, uint64_t vaddr) {
    const struct pgo_elf_section *section = pgo_section_at(elf, vaddr);
    if (!section)
        return (struct pgo_cursor){elf->file.bytes, elf->file.bytes, .failed = true};
    return (struct pgo_cursor){.at = section->bytes + (vaddr - section->vaddr),
                               .end = section->bytes + section->size};
}

bool pgo_section_entry(const struct pgo_elf_section *section, size_t index, void *ret, size_t size) {
    if (!section || (index + 1) * size > section->size)
        return false;
    memcpy(ret, section->bytes + index * size, size);
    return true;
}

const char *pgo_section_string(const struct pgo_elf_section *section, size_t offset) {
    bool is_there = section && offset < section->size && section->bytes[section->size - 1] == '\0';
    return is_there ? (const char *)section->bytes + offset : "";
}

#include "binary/machine/stubs.h"

#include "binary/machine/memory.h"
#include "isa/x86.h"

typedef PGO_VECTOR(Elf64_Rela) relocations;

static int by_offset(const void *left, const void *right) {
    const Elf64_Rela *a = left, *b = right;
    return PGO_COMPARE(a->r_offset, b->r_offset) ?: PGO_COMPARE(a->r_info, b->r_info);
}

/* What the loader puts in the global offset table. */
static void read_slots(const struct pgo_elf *elf, relocations *slots) {
    PGO_FOREACH (section, elf->sections) {
        if (section->type != SHT_RELA || !(section->flags & SHF_ALLOC))
            continue;
        Elf64_Rela slot;
        for (size_t i = 0; pgo_section_entry(section, i, &slot, sizeof slot); i++) {
            uint32_t type = ELF64_R_TYPE(slot.r_info);
            if (type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_IRELATIVE)
                PGO_PUSH(*slots, slot);
        }
    }
    PGO_SORT(*slots, by_offset);
}

/* The slot that the entry between two offsets jumps through, or NULL. */
static const Elf64_Rela *slot_of(const struct pgo_elf_section *section, size_t offset, size_t end,
                                 const relocations *slots) {
    while (offset < end) {
        struct pgo_x86_instruction instruction = pgo_x86_identify(section->bytes + offset, end - offset);
        offset += instruction.decoded.size;
        if (instruction.decoded.flow != PGO_FLOW_INDIRECT_JUMP)
            continue;
        uint64_t vaddr = section->vaddr + offset + instruction.decoded.displacement;
        return PGO_FIND(slot, *slots, PGO_COMPARE(slot->r_offset, vaddr));
    }
    return NULL;
}

/* 0 if the section is no PLT. */
static size_t entry_size(const struct pgo_elf_section *section) {
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};
    if (strcmp(section->name, ".plt") == 0 || strcmp(section->name, ".iplt") == 0)
        return 16;
    if (strcmp(section->name, ".plt.got") != 0 && strcmp(section->name, ".plt.sec") != 0)
        return 0;
    return section->size >= sizeof endbr64 && memcmp(section->bytes, endbr64, sizeof endbr64) == 0 ? 16 : 8;
}

void pgo_stubs_find(const struct pgo_elf *elf, pgo_stubs *stubs) {
    PGO_LOCAL(relocations, slots);
    read_slots(elf, &slots);
    const struct pgo_elf_section *symbols = pgo_elf_section(elf, ".dynsym");
    const struct pgo_elf_section *strings = pgo_elf_section(elf, ".dynstr");
    PGO_FOREACH (section, elf->sections) {
        const size_t size = entry_size(section);
        if (!size || !(section->flags & SHF_ALLOC))
            continue;
        for (size_t offset = 0; offset + size <= section->size; offset += size) {
            const Elf64_Rela *slot = slot_of(section, offset, offset + size, &slots);
            struct pgo_stub stub = {.vaddr = section->vaddr + offset, .section = section};
            Elf64_Sym symbol;
            if (slot && ELF64_R_TYPE(slot->r_info) == R_X86_64_IRELATIVE)
                stub.resolver = slot->r_addend;
            else if (slot && pgo_section_entry(symbols, ELF64_R_SYM(slot->r_info), &symbol, sizeof symbol))
                stub.symbol = pgo_section_string(strings, symbol.st_name);
            if (stub.symbol || stub.resolver)
                PGO_PUSH(*stubs, stub);
        }
        PGO_PUSH(*stubs, (struct pgo_stub){.vaddr = section->vaddr, .section = section});
    }
}

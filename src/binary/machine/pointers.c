#include "binary/machine/pointers.h"

#include "base/sort.h"
#include "binary/machine/memory.h"

struct reader {
    struct pgo_pointers *pointers;
    const struct pgo_machine_program *program;
    pgo_addresses dynamic; /* the places that the loader writes */
};

void pgo_addresses_settle(pgo_addresses *addresses) {
    PGO_SORT_BY_KEY(address, *addresses, *address);
    PGO_FILTER(address, *addresses, address == addresses->at || address[-1] != *address);
}

static void note_pointer(struct reader *reader, uint64_t place, uint64_t target, bool is_dynamic) {
    const struct pgo_machine_function *function = pgo_machine_function_at(reader->program, target);
    /* BOLT reads the loader's relocations before it works out the sizes that symbols do not give. */
    if (!function || (is_dynamic && !function->has_sized_symbol))
        return;
    if (target != function->start && target - function->start < function->size)
        PGO_PUSH(reader->pointers->inward, (struct pgo_code_pointer){place, target, is_dynamic});
}

static void read_dynamic(struct reader *reader, const struct pgo_elf_section *table) {
    Elf64_Rela entry;
    for (size_t i = 0; pgo_section_entry(table, i, &entry, sizeof entry); i++) {
        PGO_PUSH(reader->dynamic, entry.r_offset);
        if (ELF64_R_TYPE(entry.r_info) == R_X86_64_RELATIVE)
            note_pointer(reader, entry.r_offset, entry.r_addend, true);
    }
}

/* An even word is a place. An odd one has a bit for each of the next 63 places. BOLT does not look at where
 * these point. */
static void read_packed(struct reader *reader, const struct pgo_elf_section *table) {
    uint64_t word, place = 0;
    for (size_t i = 0; pgo_section_entry(table, i, &word, sizeof word); i++) {
        const bool is_bitmap = word & 1;
        place = is_bitmap ? place : word;
        const uint64_t bits = is_bitmap ? word >> 1 : 1;
        for (int bit = 0; bit < (is_bitmap ? 63 : 1); bit++, place += sizeof word)
            if (bits >> bit & 1)
                PGO_PUSH(reader->dynamic, place);
    }
}

/* Those that --emit-relocs keeps. */
static void read_static(struct reader *reader, const struct pgo_elf_section *table, bool is_in_data) {
    Elf64_Rela entry;
    for (size_t i = 0; pgo_section_entry(table, i, &entry, sizeof entry); i++) {
        const uint32_t type = ELF64_R_TYPE(entry.r_info);
        if (type == R_X86_64_PC32 && is_in_data)
            PGO_PUSH(reader->pointers->relative, entry.r_offset);
        if ((type != R_X86_64_64 && type != R_X86_64_32 && type != R_X86_64_32S) ||
            pgo_addresses_has(&reader->dynamic, entry.r_offset))
            continue;
        if (is_in_data)
            PGO_PUSH(reader->pointers->absolute, entry.r_offset);
        struct pgo_cursor in = pgo_memory_at(reader->program->elf, entry.r_offset);
        note_pointer(reader, entry.r_offset, pgo_cursor_uint(&in, type == R_X86_64_64 ? 8 : 4), false);
    }
}

/* The section that a table of static relocations applies to, unless BOLT passes over it. */
static const struct pgo_elf_section *relocated_section(const struct pgo_elf *elf,
                                                       const struct pgo_elf_section *table) {
    if (table->type != SHT_RELA || table->flags & SHF_ALLOC || !g_str_has_prefix(table->name, ".rela."))
        return NULL;
    const char *name = table->name + strlen(".rela");
    if (strcmp(name, ".eh_frame") == 0 || strcmp(name, ".gcc_except_table") == 0)
        return NULL;
    const struct pgo_elf_section *section = pgo_elf_section(elf, name);
    return section && section->flags & SHF_ALLOC ? section : NULL;
}

void pgo_pointers_init(struct pgo_pointers *pointers, const struct pgo_machine_program *program) {
    *pointers = (struct pgo_pointers){0};
    struct reader reader = {.pointers = pointers, .program = program};
    read_dynamic(&reader, pgo_elf_section(program->elf, ".rela.dyn"));
    read_packed(&reader, pgo_elf_section(program->elf, ".relr.dyn"));
    if (program->has_relocations) {
        pgo_addresses_settle(&reader.dynamic);
        PGO_FOREACH (table, program->elf->sections) {
            const struct pgo_elf_section *section = relocated_section(program->elf, table);
            if (section)
                read_static(&reader, table, !(section->flags & SHF_EXECINSTR));
        }
    }
    pgo_addresses_settle(&pointers->relative);
    pgo_addresses_settle(&pointers->absolute);
    PGO_FREE(reader.dynamic);
}

void pgo_pointers_deinit(struct pgo_pointers *pointers) {
    PGO_FREE(pointers->relative);
    PGO_FREE(pointers->absolute);
    PGO_FREE(pointers->inward);
}

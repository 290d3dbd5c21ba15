#include "binary/elf.h"

#include "isa/aarch64.h"

struct pgo_error *pgo_elf_damage(const struct pgo_elf *elf, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return pgo_error_advise(pgo_error_create("%s: the file is damaged: %s", elf->file.path, cause),
                            PGO_DAMAGED_BINARY_REMEDY);
}

static bool lies_in_file(const struct pgo_elf *elf, uint64_t offset, uint64_t size) {
    return offset <= elf->file.size && size <= elf->file.size - offset;
}

static struct pgo_error *check_kind(struct pgo_elf *elf) {
    const char *path = elf->file.path;
    GElf_Ehdr header;
    if (!gelf_getehdr(elf->handle, &header))
        return pgo_error_advise(
            pgo_error_create("%s: not an ELF file", path),
            "name the executable or shared library that ran, not a script that starts it");
    elf->machine = header.e_machine;
    if ((elf->machine != EM_X86_64 && elf->machine != EM_AARCH64) || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_ident[EI_DATA] != ELFDATA2LSB)
        return pgo_error_advise(pgo_error_create("%s: not built for x86-64 or AArch64", path),
                                "pgokit profiles 64-bit, little-endian programs for these two only");
    if (!lies_in_file(elf, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)))
        return pgo_elf_damage(elf, "it ends at byte %zu, before its section table", elf->file.size);
    return NULL;
}

static struct pgo_error *read_segments(struct pgo_elf *elf) {
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf->handle, i, &header); i++) {
        if (header.p_type != PT_LOAD || !(header.p_flags & PF_X) || !header.p_filesz)
            continue;
        if (!lies_in_file(elf, header.p_offset, header.p_filesz))
            return pgo_elf_damage(elf, "segment %d lies outside it", i);
        PGO_PUSH(elf->segments, (struct pgo_region){header.p_vaddr, header.p_filesz, header.p_offset});
    }
    return NULL;
}

static int by_address(const void *left, const void *right) {
    const struct pgo_region *a = left, *b = right;
    return PGO_COMPARE(a->vaddr, b->vaddr) ?: PGO_COMPARE(a->file_offset, b->file_offset);
}

static bool holds_functions(const GElf_Shdr *section, const char *name) {
    return section->sh_flags & SHF_EXECINSTR && !g_str_has_prefix(name, ".plt") && strcmp(name, ".iplt") != 0;
}

static struct pgo_error *read_sections(struct pgo_elf *elf) {
    size_t names;
    if (elf_getshdrstrndx(elf->handle, &names) != 0)
        return pgo_elf_damage(elf, "%s", elf_errmsg(-1));
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->handle, section));) {
        GElf_Shdr header;
        size_t index = elf_ndxscn(section);
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf->handle, names, header.sh_name) : NULL;
        if (!name)
            return pgo_elf_damage(elf, "section %zu has no name", index);
        if (header.sh_type == SHT_NOBITS || !header.sh_size)
            continue;
        if (!lies_in_file(elf, header.sh_offset, header.sh_size) ||
            header.sh_size > UINT64_MAX - header.sh_addr)
            return pgo_elf_damage(elf, "section %zu lies outside it", index);
        PGO_PUSH(elf->sections,
                 (struct pgo_elf_section){name, elf->file.bytes + header.sh_offset, header.sh_size,
                                          header.sh_flags & SHF_COMPRESSED, index, header.sh_type,
                                          header.sh_flags, header.sh_addr});
        if (holds_functions(&header, name))
            PGO_PUSH(elf->code, (struct pgo_region){header.sh_addr, header.sh_size, header.sh_offset});
    }
    PGO_SORT(elf->code, by_address);
    return NULL;
}

static bool find_build_id(struct pgo_elf *elf, Elf_Data *notes) {
    GElf_Nhdr note;
    size_t name, id;
    for (size_t next = 0; notes && (next = gelf_getnote(notes, next, &note, &name, &id));) {
        const char *bytes = notes->d_buf;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(bytes + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0) {
            elf->build_id = pgo_build_id_of(bytes + id, note.n_descsz);
            return true;
        }
    }
    return false;
}

/* A debug file may keep segments that no longer say where its notes are, so they serve only without sections.
 */
static void read_build_id(struct pgo_elf *elf) {
    PGO_FOREACH (section, elf->sections)
        if (section->type == SHT_NOTE &&
            find_build_id(elf, elf_getdata(elf_getscn(elf->handle, section->index), NULL)))
            return;
    GElf_Phdr segment;
    for (int i = 0; elf->sections.len == 0 && gelf_getphdr(elf->handle, i, &segment); i++)
        if (segment.p_type == PT_NOTE &&
            find_build_id(elf, elf_getdata_rawchunk(elf->handle, (int64_t)segment.p_offset, segment.p_filesz,
                                                    segment.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR)))
            return;
}

static int by_address_and_serial(const void *left, const void *right) {
    const struct pgo_symbol *a = left, *b = right;
    return PGO_COMPARE(a->vaddr, b->vaddr) ?: PGO_COMPARE(a->serial, b->serial);
}

static void anchor_kernel(struct pgo_elf *elf, const struct pgo_kernel_anchor *anchor, uint64_t vaddr) {
    PGO_FOREACH (segment, elf->segments) {
        uint64_t start = MAX(segment->vaddr, vaddr), skipped = start - segment->vaddr,
                 distance = start - vaddr;
        if (skipped < segment->size && distance < PGO_KERNEL_MAX_SIZE)
            PGO_PUSH(elf->kernel_segments,
                     (struct pgo_region){start, MIN(segment->size - skipped, PGO_KERNEL_MAX_SIZE - distance),
                                         anchor->base + distance});
    }
}

static void note_special_symbol(struct pgo_elf *elf, const char *name, uint64_t vaddr) {
    elf->is_flow_sensitive |= strcmp(name, "__llvm_fs_discriminator__") == 0;
    for (size_t i = 0; i < PGO_KERNEL_ANCHORS; i++)
        if (strcmp(name, pgo_kernel_anchors[i].symbol) == 0)
            anchor_kernel(elf, &pgo_kernel_anchors[i], vaddr);
}

/* `holder` is the file itself, or its debug file. */
static struct pgo_error *read_symbols(struct pgo_elf *elf, const struct pgo_elf *holder,
                                      const char *table_name) {
    const struct pgo_elf_section *table = pgo_elf_section(holder, table_name);
    if (!table)
        return NULL;
    Elf_Scn *section = elf_getscn(holder->handle, table->index);
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Shdr header;
    if (!data || !gelf_getshdr(section, &header))
        return pgo_elf_damage(holder, "%s: %s", table->name, elf_errmsg(-1));
    elf->symbols.len = elf->kernel_segments.len = 0;
    GElf_Sym symbol;
    const char *source = NULL;
    for (int i = 1; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(holder->handle, header.sh_link, symbol.st_name);
        if (!name)
            return pgo_elf_damage(holder, "symbol %d has no name", i);
        int type = GELF_ST_TYPE(symbol.st_info);
        bool is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
        if (type == STT_FILE)
            source = name;
        if (symbol.st_shndx == SHN_UNDEF || type == STT_TLS)
            continue;
        if (type != STT_FUNC)
            note_special_symbol(elf, name, symbol.st_value);
        if (symbol.st_shndx != SHN_ABS && pgo_elf_code_at(elf, symbol.st_value))
            PGO_PUSH(elf->symbols, (struct pgo_symbol){symbol.st_value, symbol.st_size, name, i,
                                                       type == STT_FUNC, is_local, is_local ? source : NULL});
    }
    PGO_SORT(elf->symbols, by_address_and_serial);
    return NULL;
}

/* A debug file keeps the addresses of all sections, and the binary's segments tell where their bytes are. */
static void take_code_sections(struct pgo_elf *elf, const struct pgo_elf *debug_file) {
    size_t names = 0;
    elf_getshdrstrndx(debug_file->handle, &names);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         gelf_getshdr(section = elf_nextscn(debug_file->handle, section), &header);) {
        if (!header.sh_size ||
            !holds_functions(&header, elf_strptr(debug_file->handle, names, header.sh_name) ?: ""))
            continue;
        PGO_FOREACH (segment, elf->segments) {
            uint64_t skipped = header.sh_addr - segment->vaddr;
            if (skipped < segment->size &&
                header.sh_size <= MIN(segment->size - skipped, UINT64_MAX - header.sh_addr))
                PGO_PUSH(elf->code,
                         (struct pgo_region){header.sh_addr, header.sh_size, segment->file_offset + skipped});
        }
    }
    PGO_SORT(elf->code, by_address);
}

struct pgo_error *pgo_elf_take_symbols(struct pgo_elf *elf, const struct pgo_elf *debug_file) {
    if (elf->sections.len == 0)
        take_code_sections(elf, debug_file);
    return read_symbols(elf, debug_file, ".symtab");
}

struct pgo_error *pgo_elf_init_sections(struct pgo_elf *elf, const char *path) {
    *elf = (struct pgo_elf){0};
    PGO_TRY(pgo_file_init(&elf->file, path));
    elf_version(EV_CURRENT);
    elf->handle = elf_memory((char *)elf->file.bytes, elf->file.size);
    PGO_TRY(check_kind(elf));
    PGO_TRY(read_sections(elf));
    read_build_id(elf);
    return NULL;
}

struct pgo_error *pgo_elf_init(struct pgo_elf *elf, const char *path) {
    PGO_TRY(pgo_elf_init_sections(elf, path));
    GElf_Ehdr header;
    if (!gelf_getehdr(elf->handle, &header) || (header.e_type != ET_EXEC && header.e_type != ET_DYN))
        return pgo_error_advise(
            pgo_error_create("%s: neither an executable nor a shared library", elf->file.path),
            "name the linked file that ran; kernel modules are not read");
    /* Some tools leave a debug file the binary's segments, though not their bytes. */
    if (elf->code.len || !pgo_elf_has_dwarf(elf))
        PGO_TRY(read_segments(elf));
    if (elf->segments.len == 0)
        return pgo_error_advise(
            pgo_error_create("%s: the file holds no code", elf->file.path),
            "if it is a separate debug file, name the binary, and this file with --debug-dir");
    return read_symbols(elf, elf, pgo_elf_section(elf, ".symtab") ? ".symtab" : ".dynsym");
}

void pgo_elf_deinit(struct pgo_elf *elf) {
    PGO_FREE(elf->segments);
    PGO_FREE(elf->kernel_segments);
    PGO_FREE(elf->code);
    PGO_FREE(elf->sections);
    PGO_FREE(elf->symbols);
    elf_end(elf->handle);
    pgo_file_deinit(&elf->file);
    *elf = (struct pgo_elf){0};
}

const struct pgo_elf_section *pgo_elf_section(const struct pgo_elf *elf, const char *name) {
    PGO_FOREACH (section, elf->sections)
        if (strcmp(section->name, name) == 0)
            return section;
    return NULL;
}

bool pgo_elf_has_dwarf(const struct pgo_elf *elf) {
    return pgo_elf_section(elf, ".debug_info") || pgo_elf_section(elf, ".zdebug_info");
}

const struct pgo_region *pgo_elf_code_at(const struct pgo_elf *elf, uint64_t vaddr) {
    const struct pgo_region *found = PGO_FIND_LAST(region, elf->code, region->vaddr <= vaddr);
    return found && vaddr - found->vaddr < found->size ? found : NULL;
}

const struct pgo_region *pgo_elf_segment_at_offset(const struct pgo_elf *elf, uint64_t file_offset) {
    PGO_FOREACH (segment, elf->segments)
        if (file_offset - segment->file_offset < segment->size)
            return segment;
    PGO_FOREACH (segment, elf->kernel_segments)
        if (file_offset - segment->file_offset < segment->size)
            return segment;
    return NULL;
}

static struct pgo_decoded decode(const struct pgo_elf *elf, const struct pgo_region *region, uint64_t vaddr) {
    if (!region)
        return (struct pgo_decoded){.size = 1, .flow = PGO_FLOW_INVALID};
    uint64_t skipped = vaddr - region->vaddr;
    const uint8_t *bytes = elf->file.bytes + region->file_offset + skipped;
    return elf->machine == EM_AARCH64 ? pgo_aarch64_decode(bytes, region->size - skipped)
                                      : pgo_x86_decode(bytes, region->size - skipped);
}

struct pgo_decoded pgo_elf_decode(const struct pgo_elf *elf, uint64_t vaddr) {
    return decode(elf, pgo_elf_code_at(elf, vaddr), vaddr);
}

struct pgo_decoded pgo_elf_decode_at_offset(const struct pgo_elf *elf, uint64_t file_offset) {
    const struct pgo_region *segment = pgo_elf_segment_at_offset(elf, file_offset);
    uint64_t vaddr = segment ? segment->vaddr + (file_offset - segment->file_offset) : 0;
    PGO_FOREACH (in_file, elf->segments)
        if (segment && vaddr - in_file->vaddr < in_file->size)
            return decode(elf, in_file, vaddr);
    return decode(elf, NULL, 0);
}

uint32_t pgo_elf_first_symbol(const struct pgo_elf *elf, uint64_t vaddr) {
    return PGO_PARTITION_POINT(symbol, elf->symbols, symbol->vaddr < vaddr);
}

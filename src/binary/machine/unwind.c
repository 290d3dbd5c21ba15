/* The Linux Standard Base, "Exception Frames", has the formats. */
#include "binary/machine/unwind.h"

#include "binary/machine/memory.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

static uint64_t read_number(struct pgo_cursor *in, uint8_t encoding) {
    switch (encoding & 0x0f) {
    case DW_EH_PE_uleb128:
        return pgo_cursor_uleb(in);
    case DW_EH_PE_sleb128:
        return pgo_cursor_sleb(in);
    case DW_EH_PE_udata2:
        return pgo_cursor_u16(in);
    case DW_EH_PE_sdata2:
        return (int16_t)pgo_cursor_u16(in);
    case DW_EH_PE_udata4:
        return pgo_cursor_u32(in);
    case DW_EH_PE_sdata4:
        return (int32_t)pgo_cursor_u32(in);
    default:
        return pgo_cursor_u64(in);
    }
}

/* `bias` takes a pointer into the file to the address where that byte is loaded. */
static uint64_t read_pointer(struct pgo_cursor *in, uint8_t encoding, uint64_t bias) {
    if (encoding == DW_EH_PE_omit)
        return 0;
    uint64_t place = (uintptr_t)in->at + bias, value = read_number(in, encoding);
    return value && (encoding & 0x70) == DW_EH_PE_pcrel ? place + value : value;
}

/* What a CIE says about the pointers of its FDEs. */
struct encodings {
    uint64_t cie_offset;
    uint8_t code, call_sites;
};

static struct encodings read_encodings(const Dwarf_CIE *cie, uint64_t offset) {
    struct encodings encodings = {offset, DW_EH_PE_absptr, DW_EH_PE_omit};
    if (cie->augmentation[0] != 'z')
        return encodings;
    struct pgo_cursor in = {.at = cie->augmentation_data,
                            .end = cie->augmentation_data + cie->augmentation_data_size};
    for (const char *letter = cie->augmentation; *letter; letter++) {
        if (*letter == 'R')
            encodings.code = pgo_cursor_u8(&in);
        else if (*letter == 'L')
            encodings.call_sites = pgo_cursor_u8(&in);
        else if (*letter == 'P')
            read_number(&in, pgo_cursor_u8(&in));
    }
    return encodings;
}

static bool read_frame(const Dwarf_FDE *fde, const struct encodings *encodings, uint64_t bias,
                       pgo_fdes *frames) {
    struct pgo_cursor in = {.at = fde->start, .end = fde->end};
    struct pgo_fde frame = {.start = read_pointer(&in, encodings->code, bias)};
    frame.size = read_number(&in, encodings->code);
    if (encodings->call_sites != DW_EH_PE_omit && pgo_cursor_uleb(&in))
        frame.call_sites = read_pointer(&in, encodings->call_sites, bias);
    if (frame.start)
        PGO_PUSH(*frames, frame);
    return !in.failed;
}

static int by_start(const void *left, const void *right) {
    const struct pgo_fde *a = left, *b = right;
    return PGO_COMPARE(a->start, b->start) ?: PGO_COMPARE(b->size, a->size) ?:
           PGO_COMPARE(a->call_sites, b->call_sites);
}

struct pgo_error *pgo_fdes_read(const struct pgo_elf *elf, pgo_fdes *frames) {
    const struct pgo_elf_section *section = pgo_elf_section(elf, ".eh_frame");
    if (!section)
        return NULL;
    Elf_Data data = {.d_buf = (void *)section->bytes, .d_size = section->size};
    PGO_LOCAL_VECTOR(struct encodings, cies);
    for (Dwarf_Off offset = 0, next; offset < section->size; offset = next) {
        Dwarf_CFI_Entry entry;
        int status = dwarf_next_cfi(elf->file.bytes, &data, true, offset, &next, &entry);
        if (status > 0)
            break;
        if (status == 0 && dwarf_cfi_cie_p(&entry)) {
            PGO_PUSH(cies, read_encodings(&entry.cie, offset));
            continue;
        }
        const struct encodings *cie =
            status ? NULL : PGO_FIND(each, cies, PGO_COMPARE(each->cie_offset, entry.fde.CIE_pointer));
        if (!cie || !read_frame(&entry.fde, cie, section->vaddr - (uintptr_t)section->bytes, frames))
            return pgo_elf_damage(elf, ".eh_frame has a bad entry at byte %" G_GUINT64_FORMAT, offset);
    }
    PGO_SORT(*frames, by_start);
    return NULL;
}

bool pgo_call_sites_read(const struct pgo_elf *elf, uint64_t vaddr, uint64_t function_start,
                         pgo_call_sites *sites) {
    struct pgo_cursor in = pgo_memory_at(elf, vaddr);
    const uint64_t bias = vaddr - (uintptr_t)in.at;
    const uint8_t base_encoding = pgo_cursor_u8(&in);
    const uint64_t base =
        base_encoding == DW_EH_PE_omit ? function_start : read_pointer(&in, base_encoding, bias);
    if (pgo_cursor_u8(&in) != DW_EH_PE_omit)
        pgo_cursor_uleb(&in); /* where the types are */
    const uint8_t encoding = pgo_cursor_u8(&in);
    struct pgo_cursor table = pgo_cursor_slice(&in, pgo_cursor_uleb(&in));
    while (pgo_cursor_remaining(&table)) {
        uint64_t offset = read_number(&table, encoding);
        uint64_t size = read_number(&table, encoding);
        uint64_t landing_pad = read_number(&table, encoding);
        pgo_cursor_uleb(&table); /* the action */
        if (landing_pad)
            PGO_PUSH(*sites, (struct pgo_call_site){offset, size, base + landing_pad});
    }
    return !table.failed;
}

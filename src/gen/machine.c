#include "gen/machine.h"

#include "binary/code.h"

#include <dwarf.h>

enum { SHORTEST_X86_CALL = 2, LONGEST_X86_CALL = 7 /* but for prefixes */, AARCH64_INSTRUCTION_SIZE = 4 };

/* 0 unless it is code. */
static uint64_t vaddr_of(const struct pgo_elf *elf, uint32_t offset) {
    uint64_t vaddr = pgo_machine_vaddr(elf, offset);
    return pgo_elf_code_at(elf, vaddr) ? vaddr : 0;
}

bool pgo_machine_is_code(const struct pgo_elf *elf, uint32_t offset) {
    return vaddr_of(elf, offset) != 0;
}

/* Looks in the table of .eh_frame_hdr (Linux Standard Base Core, section 10.6.2), in the one encoding that
 * linkers write. */
uint64_t pgo_machine_function_start(const struct pgo_elf *elf, uint64_t vaddr) {
    static const uint8_t header[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                     DW_EH_PE_datarel | DW_EH_PE_sdata4};
    enum { TABLE_START = 12 };
    struct __attribute__((packed, may_alias)) row {
        int32_t start, description;
    };
    const struct pgo_elf_section *section = pgo_elf_section(elf, ".eh_frame_hdr");
    if (!section || section->size < TABLE_START || memcmp(section->bytes, header, sizeof header) != 0)
        return 0;
    uint32_t count;
    memcpy(&count, section->bytes + TABLE_START - sizeof count, sizeof count);
    const struct {
        const struct row *at;
        uint32_t len;
    } table = {(const struct row *)(section->bytes + TABLE_START),
               MIN(count, (section->size - TABLE_START) / sizeof(struct row))};
    const struct row *last = PGO_FIND_LAST(row, table, section->vaddr + row->start <= vaddr);
    return last ? section->vaddr + last->start : 0;
}

bool pgo_machine_follows_call(const struct pgo_elf *elf, uint32_t offset) {
    uint64_t vaddr = vaddr_of(elf, offset);
    if (!vaddr)
        return false;
    if (elf->machine == EM_AARCH64)
        return pgo_elf_decode(elf, vaddr - AARCH64_INSTRUCTION_SIZE).flow == PGO_FLOW_CALL;
    for (unsigned size = SHORTEST_X86_CALL; size <= LONGEST_X86_CALL; size++) {
        struct pgo_decoded decoded = pgo_elf_decode(elf, vaddr - size);
        /* Bytes within other instructions may look like a call, but then seldom like one that leads to code.
         */
        if (decoded.flow == PGO_FLOW_CALL && decoded.size == size &&
            (!decoded.is_direct || pgo_elf_segment_at_offset(elf, (uint64_t)offset + decoded.displacement) ||
             pgo_elf_code_at(elf, vaddr + decoded.displacement)))
            return true;
    }
    return false;
}

bool pgo_machine_runs_straight(const struct pgo_elf *elf, uint32_t first, uint32_t last) {
    uint64_t vaddr = vaddr_of(elf, first), end = vaddr_of(elf, last);
    while (vaddr < end) {
        struct pgo_decoded decoded = pgo_elf_decode(elf, vaddr);
        if (pgo_ends_stretch(decoded.flow) || !pgo_elf_code_at(elf, vaddr))
            return false;
        vaddr += decoded.size;
    }
    return vaddr == end;
}

static bool is_in_prologue(const struct pgo_elf *elf, uint64_t vaddr, uint64_t start) {
    return start && (vaddr == start || vaddr == start + pgo_elf_decode(elf, start).size);
}

bool pgo_machine_is_frameless(const struct pgo_elf *elf, uint32_t offset, uint32_t from, uint32_t to) {
    uint64_t vaddr = vaddr_of(elf, offset);
    if (!vaddr)
        return false;
    struct pgo_decoded here = pgo_elf_decode(elf, vaddr);
    return here.flow == PGO_FLOW_RETURN || pgo_elf_decode(elf, vaddr + here.size).flow == PGO_FLOW_RETURN ||
           is_in_prologue(elf, vaddr, pgo_machine_function_start(elf, vaddr)) ||
           (pgo_elf_decode(elf, vaddr_of(elf, from)).flow == PGO_FLOW_CALL &&
            is_in_prologue(elf, vaddr, vaddr_of(elf, to)));
}

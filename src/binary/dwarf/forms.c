#include "binary/dwarf/forms.h"

#include <dwarf.h>

struct pgo_cursor pgo_dialect_read(struct pgo_cursor *in, struct pgo_dialect *ret) {
    uint64_t size = pgo_cursor_u32(in);
    ret->offset_size = size == DWARF3_LENGTH_64_BIT ? 8 : 4;
    struct pgo_cursor rest = pgo_cursor_slice(in, ret->offset_size == 8 ? pgo_cursor_u64(in) : size);
    ret->version = pgo_cursor_u16(&rest);
    if (ret->version < 2 || ret->version > 5)
        pgo_cursor_fail(&rest);
    return rest;
}

struct pgo_form pgo_form_of(uint64_t code, struct pgo_dialect dialect) {
    enum { AN_OFFSET = PGO_WIDTH_UNKNOWN + 1 };
    static const struct {
        uint16_t code;
        uint8_t meaning, width;
    } forms[] = {
        {DW_FORM_data1, PGO_MEANS_NUMBER, 1},
        {DW_FORM_ref4, PGO_MEANS_ENTRY_OF_UNIT, 4},
        {DW_FORM_strp, PGO_MEANS_STRING_OFFSET, AN_OFFSET},
        {DW_FORM_flag_present, PGO_MEANS_NOTHING, 0},
        {DW_FORM_implicit_const, PGO_MEANS_NUMBER, 0},
        {DW_FORM_data2, PGO_MEANS_NUMBER, 2},
        {DW_FORM_data4, PGO_MEANS_NUMBER, 4},
        {DW_FORM_data8, PGO_MEANS_NUMBER, 8},
        {DW_FORM_udata, PGO_MEANS_NUMBER, PGO_WIDTH_ULEB},
        {DW_FORM_sdata, PGO_MEANS_NUMBER, PGO_WIDTH_SLEB},
        {DW_FORM_sec_offset, PGO_MEANS_NUMBER, AN_OFFSET},
        {DW_FORM_addr, PGO_MEANS_ADDRESS, 8},
        {DW_FORM_addrx, PGO_MEANS_ADDRESS_INDEX, PGO_WIDTH_ULEB},
        {DW_FORM_addrx1, PGO_MEANS_ADDRESS_INDEX, 1},
        {DW_FORM_addrx2, PGO_MEANS_ADDRESS_INDEX, 2},
        {DW_FORM_addrx3, PGO_MEANS_ADDRESS_INDEX, 3},
        {DW_FORM_addrx4, PGO_MEANS_ADDRESS_INDEX, 4},
        {DW_FORM_GNU_addr_index, PGO_MEANS_ADDRESS_INDEX, PGO_WIDTH_ULEB},
        {DW_FORM_string, PGO_MEANS_STRING, PGO_WIDTH_STRING},
        {DW_FORM_strx, PGO_MEANS_STRING_INDEX, PGO_WIDTH_ULEB},
        {DW_FORM_strx1, PGO_MEANS_STRING_INDEX, 1},
        {DW_FORM_strx2, PGO_MEANS_STRING_INDEX, 2},
        {DW_FORM_strx3, PGO_MEANS_STRING_INDEX, 3},
        {DW_FORM_strx4, PGO_MEANS_STRING_INDEX, 4},
        {DW_FORM_GNU_str_index, PGO_MEANS_STRING_INDEX, PGO_WIDTH_ULEB},
        {DW_FORM_line_strp, PGO_MEANS_LINE_STRING_OFFSET, AN_OFFSET},
        {DW_FORM_strp_sup, PGO_MEANS_SUPPLEMENT_STRING_OFFSET, AN_OFFSET},
        {DW_FORM_GNU_strp_alt, PGO_MEANS_SUPPLEMENT_STRING_OFFSET, AN_OFFSET},
        {DW_FORM_ref1, PGO_MEANS_ENTRY_OF_UNIT, 1},
        {DW_FORM_ref2, PGO_MEANS_ENTRY_OF_UNIT, 2},
        {DW_FORM_ref8, PGO_MEANS_ENTRY_OF_UNIT, 8},
        {DW_FORM_ref_udata, PGO_MEANS_ENTRY_OF_UNIT, PGO_WIDTH_ULEB},
        {DW_FORM_ref_addr, PGO_MEANS_ENTRY_OF_FILE, AN_OFFSET},
        {DW_FORM_ref_sup4, PGO_MEANS_ENTRY_OF_SUPPLEMENT, 4},
        {DW_FORM_ref_sup8, PGO_MEANS_ENTRY_OF_SUPPLEMENT, 8},
        {DW_FORM_GNU_ref_alt, PGO_MEANS_ENTRY_OF_SUPPLEMENT, AN_OFFSET},
        {DW_FORM_rnglistx, PGO_MEANS_RANGES_INDEX, PGO_WIDTH_ULEB},
        {DW_FORM_loclistx, PGO_MEANS_NOTHING, PGO_WIDTH_ULEB},
        {DW_FORM_ref_sig8, PGO_MEANS_NOTHING, 8},
        {DW_FORM_flag, PGO_MEANS_NOTHING, 1},
        {DW_FORM_data16, PGO_MEANS_NOTHING, PGO_WIDTH_16},
        {DW_FORM_exprloc, PGO_MEANS_NOTHING, PGO_WIDTH_BLOCK},
        {DW_FORM_block, PGO_MEANS_NOTHING, PGO_WIDTH_BLOCK},
        {DW_FORM_block1, PGO_MEANS_NOTHING, PGO_WIDTH_BLOCK_1},
        {DW_FORM_block2, PGO_MEANS_NOTHING, PGO_WIDTH_BLOCK_2},
        {DW_FORM_block4, PGO_MEANS_NOTHING, PGO_WIDTH_BLOCK_4},
        {DW_FORM_indirect, PGO_MEANS_NOTHING, PGO_WIDTH_INDIRECT},
    }; /* the commonest first */
    /* DWARF 2 gave such a reference the size of an address. */
    const uint8_t offset_size = code == DW_FORM_ref_addr && dialect.version == 2 ? 8 : dialect.offset_size;
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        if (forms[i].code == code)
            return (struct pgo_form){forms[i].meaning,
                                     forms[i].width == AN_OFFSET ? offset_size : forms[i].width};
    return (struct pgo_form){PGO_MEANS_NOTHING, PGO_WIDTH_UNKNOWN};
}

/* A constant size makes each of the usual ones a single load. */
static uint64_t read_fixed(struct pgo_cursor *in, size_t size) {
    switch (size) {
    case 1:
        return pgo_cursor_u8(in);
    case 2:
        return pgo_cursor_u16(in);
    case 4:
        return pgo_cursor_u32(in);
    case 8:
        return pgo_cursor_u64(in);
    default:
        return pgo_cursor_uint(in, size);
    }
}

struct pgo_value pgo_value_read(struct pgo_cursor *in, struct pgo_form form, struct pgo_dialect dialect) {
    while (form.width == PGO_WIDTH_INDIRECT)
        form = pgo_form_of(pgo_cursor_uleb(in), dialect);
    struct pgo_value value = {form.meaning, {0}};
    switch (form.width) {
    case PGO_WIDTH_ULEB:
        value.number = pgo_cursor_uleb(in);
        break;
    case PGO_WIDTH_SLEB:
        value.number = pgo_cursor_sleb(in);
        break;
    case PGO_WIDTH_STRING:
        value.string = pgo_cursor_string(in, NULL);
        break;
    case PGO_WIDTH_16:
        pgo_cursor_take(in, PGO_WIDTH_16);
        break;
    case PGO_WIDTH_BLOCK:
        pgo_cursor_take(in, pgo_cursor_uleb(in));
        break;
    case PGO_WIDTH_BLOCK_1:
    case PGO_WIDTH_BLOCK_2:
    case PGO_WIDTH_BLOCK_4:
        pgo_cursor_take(in, read_fixed(in, 1U << (form.width - PGO_WIDTH_BLOCK_1)));
        break;
    case PGO_WIDTH_UNKNOWN:
        pgo_cursor_fail(in);
        break;
    default:
        value.number = read_fixed(in, form.width);
    }
    return value;
}

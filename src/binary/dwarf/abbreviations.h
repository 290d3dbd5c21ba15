/* Abbreviations (DWARF 5, section 7.5.3), each compiled into the steps that read an entry or pass over it. */
#pragma once

#include "base/vector.h"
#include "binary/dwarf/forms.h"

/* The attributes that pgokit reads. One field serves for the standard's attribute and for a vendor's. */
enum __attribute__((packed)) pgo_field {
    PGO_FIELD_NAME,
    PGO_FIELD_LINKAGE_NAME,
    PGO_FIELD_ABSTRACT_ORIGIN,
    PGO_FIELD_SPECIFICATION,
    PGO_FIELD_DECL_FILE,
    PGO_FIELD_DECL_LINE,
    PGO_FIELD_LOW_PC,
    PGO_FIELD_HIGH_PC,
    PGO_FIELD_ENTRY_PC,
    PGO_FIELD_RANGES,
    PGO_FIELD_CALL_FILE,
    PGO_FIELD_CALL_LINE,
    PGO_FIELD_CALL_COLUMN,
    PGO_FIELD_DISCRIMINATOR,
    /* Of the root of a unit. */
    PGO_FIELD_STMT_LIST,
    PGO_FIELD_COMP_DIR,
    PGO_FIELD_PRODUCER,
    PGO_FIELD_DWO_NAME,
    PGO_FIELD_DWO_ID,
    PGO_FIELD_ADDR_BASE,
    PGO_FIELD_STR_OFFSETS_BASE,
    PGO_FIELD_RNGLISTS_BASE,
    PGO_FIELD_RANGES_BASE,
    PGO_FIELDS, /* any other attribute */
};

/* A bit for each kind of entry that pgokit looks for. */
enum pgo_die_kind {
    PGO_DIE_DEFINITION = 1 << 0,  /* a function with addresses */
    PGO_DIE_DECLARATION = 1 << 1, /* any other function */
    PGO_DIE_INLINED_CALL = 1 << 2,
    PGO_DIE_COMPILE_UNIT = 1 << 3,
};

/* A value that is wanted, or whose width varies. */
struct pgo_step {
    uint32_t gap;      /* the bytes before it, of values that are neither */
    uint32_t constant; /* its value, if its width is 0 */
    struct pgo_form form;
    enum pgo_field field;
};

/* Nearly all entries have at most one value whose width varies: a number, or a block after its length. Masks
 * tell the three cases apart, as a branch for them would be mispredicted at most entries. */
struct pgo_stride {
    uint32_t size;        /* of the values, if that number takes one byte and the block none */
    uint32_t number_at;   /* its place among them */
    uint32_t number_mask; /* all ones if there is one */
    uint8_t block_mask;   /* all ones if it is a length */
    bool is_valid;
};

struct pgo_abbreviation {
    uint32_t code;
    uint32_t fields;  /* a bit for each that it has */
    int depth_change; /* 1 if it has children; -1 for code 0, which ends a list of those */
    uint8_t kind;     /* an enum pgo_die_kind, or 0 */
    struct pgo_stride stride;
    uint32_t step_count;
    uint32_t last_gap; /* after the steps */
    const struct pgo_step *steps;
};

typedef PGO_VECTOR(struct pgo_abbreviation) pgo_abbreviations; /* by code, from 0 */

/* Steps over a table, and puts it in `arena`. */
struct pgo_error *pgo_abbreviations_read(struct pgo_cursor *in, struct pgo_dialect dialect,
                                         struct pgo_arena *arena, pgo_abbreviations *ret);

/* NULL if there is none. Compilers number them from 1 up. */
static inline const struct pgo_abbreviation *pgo_abbreviation_of(pgo_abbreviations table, uint64_t code) {
    if (G_LIKELY(code < table.len && table.at[code].code == code))
        return &table.at[code];
    return PGO_FIND(each, table, PGO_COMPARE(each->code, code));
}

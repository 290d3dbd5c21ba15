/* How the value of an attribute is encoded, and what it stands for (DWARF 5, sections 7.5.5 and 7.5.6). */
#pragma once

#include "base/cursor.h"

enum __attribute__((packed)) pgo_meaning {
    PGO_MEANS_NOTHING, /* to pgokit */
    PGO_MEANS_NUMBER,
    PGO_MEANS_ADDRESS,
    PGO_MEANS_ADDRESS_INDEX,
    PGO_MEANS_STRING,
    PGO_MEANS_STRING_OFFSET,
    PGO_MEANS_STRING_INDEX,
    PGO_MEANS_LINE_STRING_OFFSET,
    PGO_MEANS_SUPPLEMENT_STRING_OFFSET,
    PGO_MEANS_ENTRY_OF_UNIT,
    PGO_MEANS_ENTRY_OF_FILE,
    PGO_MEANS_ENTRY_OF_SUPPLEMENT,
    PGO_MEANS_RANGES_INDEX,
};

/* Up to PGO_WIDTH_16, a width is a number of bytes. */
enum __attribute__((packed)) pgo_width {
    PGO_WIDTH_16 = 16,
    PGO_WIDTH_ULEB,
    PGO_WIDTH_SLEB,
    PGO_WIDTH_STRING,
    PGO_WIDTH_BLOCK, /* a length, and so many bytes */
    PGO_WIDTH_BLOCK_1,
    PGO_WIDTH_BLOCK_2,
    PGO_WIDTH_BLOCK_4,
    PGO_WIDTH_INDIRECT, /* the form comes before the value */
    PGO_WIDTH_UNKNOWN,
};

struct pgo_form {
    enum pgo_meaning meaning;
    enum pgo_width width;
};

/* What the widths of forms depend on. */
struct pgo_dialect {
    uint16_t version;
    uint8_t offset_size;
};

struct pgo_value {
    enum pgo_meaning meaning;
    union {
        uint64_t number;
        const char *string; /* of PGO_MEANS_STRING */
    };
};

/* Steps over a unit or a line table. Returns what follows its version; failed unless that is 2 to 5. */
struct pgo_cursor pgo_dialect_read(struct pgo_cursor *in, struct pgo_dialect *ret);

struct pgo_form pgo_form_of(uint64_t code, struct pgo_dialect dialect);

/* An unknown form fails the cursor. */
struct pgo_value pgo_value_read(struct pgo_cursor *in, struct pgo_form form, struct pgo_dialect dialect);

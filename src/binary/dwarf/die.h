/* Debugging information entries (DWARF 5, section 7.5.2).
 *
 * libdw takes a lock and a hash lookup for each entry that it passes, and reads an entry anew for each
 * attribute. Here most entries are passed with one addition, and the rest are read once. */
#pragma once

#include "binary/dwarf/unit.h"

enum { PGO_MAX_DIE_DEPTH = 4000 };

struct pgo_die {
    const struct pgo_cu *unit;
    const struct pgo_abbreviation *abbreviation;
    uint64_t offset;
    struct pgo_value values[PGO_FIELDS + 1]; /* only those of its fields are set */
};

struct pgo_error *pgo_die_read(const struct pgo_cu *unit, uint64_t offset, struct pgo_die *ret);

/* An error at the entry. */
struct pgo_error *pgo_die_damage(const struct pgo_die *die, const char *what)
    __attribute__((returns_nonnull));

static inline bool pgo_die_has(const struct pgo_die *die, enum pgo_field field) {
    return die->abbreviation->fields >> field & 1;
}

static inline struct pgo_value pgo_die_value(const struct pgo_die *die, enum pgo_field field) {
    return pgo_die_has(die, field) ? die->values[field] : (struct pgo_value){PGO_MEANS_NOTHING, {0}};
}

/* 0 if it has no such number. */
static inline uint64_t pgo_die_number(const struct pgo_die *die, enum pgo_field field) {
    const struct pgo_value value = pgo_die_value(die, field);
    return value.meaning == PGO_MEANS_NUMBER ? value.number : 0;
}

/* Where an entry is. */
struct pgo_die_place {
    const struct pgo_cu *unit; /* NULL for nowhere */
    uint64_t offset;
};

/* What a field refers to. */
struct pgo_die_place pgo_die_reference(const struct pgo_die *die, enum pgo_field field);

/* What a function's entry says of it, together with those that it is an instance or the definition of. */
struct pgo_declaration {
    const char *name; /* the linkage name, or else the plain one; NULL if it has neither */
    uint32_t line;
    uint64_t file;                  /* an index into the line table of `file_unit` */
    const struct pgo_cu *file_unit; /* or NULL */
};

struct pgo_error *pgo_die_declaration(const struct pgo_die *function, struct pgo_declaration *ret);

/* A walk over the entries below one, in the order of the file. */
struct pgo_die_walk {
    struct pgo_die die;      /* the last that it stopped at */
    unsigned depth;          /* of that, below the first */
    unsigned closed_depth;   /* the entries before it that were this deep, or deeper, have ended */
    struct pgo_error *error; /* why it ended early; the caller takes it */
    struct pgo_cursor in;
    unsigned next_depth;
};

/* Reads the entry at `offset`, and stands there. */
struct pgo_error *pgo_die_walk_init(struct pgo_die_walk *walk, const struct pgo_cu *unit, uint64_t offset);

/* Moves to the next entry of one of these kinds. False at the end, and on failure. */
bool pgo_die_walk_next(struct pgo_die_walk *walk, unsigned kinds);

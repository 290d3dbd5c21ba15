#include "binary/dwarf/die.h"

enum { MAX_ORIGINS = 16 /* in a damaged file, they may form a cycle */ };

/* Failed if the offset is not among the unit's entries. */
static struct pgo_cursor entries_from(const struct pgo_cu *unit, uint64_t offset) {
    struct pgo_cursor in = unit->entries;
    pgo_cursor_take(&in, offset - pgo_cu_first_entry(unit));
    return in;
}

struct pgo_error *pgo_die_damage(const struct pgo_die *die, const char *what) {
    const struct pgo_cursor in = entries_from(die->unit, die->offset);
    return pgo_cursor_error(&in, "%s is damaged", what);
}

static inline struct pgo_value read_value(struct pgo_cursor *in, const struct pgo_step *step,
                                          struct pgo_dialect dialect) {
    uint64_t word;
    const size_t width = step->form.width;
    if (width == PGO_WIDTH_ULEB)
        return (struct pgo_value){step->form.meaning, {pgo_cursor_uleb(in)}};
    if (width == 0)
        return (struct pgo_value){step->form.meaning, {step->constant}};
    if (width > sizeof word || pgo_cursor_remaining(in) < sizeof word)
        return pgo_value_read(in, step->form, dialect);
    memcpy(&word, in->at, sizeof word);
    in->at += width;
    return (struct pgo_value){step->form.meaning,
                              {GUINT64_FROM_LE(word) & UINT64_MAX >> 8 * (sizeof word - width)}};
}

static void read_values(struct pgo_cursor *in, const struct pgo_abbreviation *abbreviation,
                        struct pgo_dialect dialect, struct pgo_value *values) {
    for (uint32_t i = 0; i < abbreviation->step_count; i++) {
        const struct pgo_step *step = &abbreviation->steps[i];
        pgo_cursor_take(in, step->gap);
        values[step->field] = read_value(in, step, dialect);
    }
    pgo_cursor_take(in, abbreviation->last_gap);
}

/* Steps over the entry. */
static struct pgo_error *read_entry(const struct pgo_cu *unit, struct pgo_cursor *in, struct pgo_die *ret) {
    ret->unit = unit;
    ret->offset = pgo_cu_offset_of(unit, in->at);
    ret->abbreviation = pgo_abbreviation_of(unit->abbreviations, pgo_cursor_uleb(in));
    if (!ret->abbreviation || ret->abbreviation->code == 0)
        return pgo_die_damage(ret, "an entry");
    read_values(in, ret->abbreviation, unit->dialect, ret->values);
    return in->failed ? pgo_die_damage(ret, "an entry") : NULL;
}

struct pgo_error *pgo_die_read(const struct pgo_cu *unit, uint64_t offset, struct pgo_die *ret) {
    struct pgo_cursor in = entries_from(unit, offset);
    return read_entry(unit, &in, ret);
}

/* References */

/* A reference that was never relocated, as GCC leaves them in a .dwo file of link-time optimisation, leads to
 * a unit's header. */
static struct pgo_die_place place_in_unit(const struct pgo_cu *unit, uint64_t offset) {
    return (struct pgo_die_place){unit && offset >= pgo_cu_first_entry(unit) ? unit : NULL, offset};
}

static struct pgo_die_place place_in(const struct pgo_cu_list *list, uint64_t offset) {
    return place_in_unit(list ? pgo_cu_at(list, offset) : NULL, offset);
}

struct pgo_die_place pgo_die_reference(const struct pgo_die *die, enum pgo_field field) {
    const struct pgo_value value = pgo_die_value(die, field);
    switch (value.meaning) {
    case PGO_MEANS_ENTRY_OF_UNIT:
        return place_in_unit(die->unit, die->unit->offset + value.number);
    case PGO_MEANS_ENTRY_OF_FILE:
        return place_in(die->unit->list, value.number);
    case PGO_MEANS_ENTRY_OF_SUPPLEMENT:
        return place_in(die->unit->list->supplement, value.number);
    default:
        return (struct pgo_die_place){0};
    }
}

static struct pgo_die_place origin_of(const struct pgo_die *die) {
    return pgo_die_reference(die, pgo_die_has(die, PGO_FIELD_ABSTRACT_ORIGIN) ? PGO_FIELD_ABSTRACT_ORIGIN
                                                                              : PGO_FIELD_SPECIFICATION);
}

struct pgo_error *pgo_die_declaration(const struct pgo_die *function, struct pgo_declaration *ret) {
    *ret = (struct pgo_declaration){0};
    const char *linkage_name = NULL, *name = NULL;
    struct pgo_die origin;
    const struct pgo_die *die = function;
    for (int step = 0; step < MAX_ORIGINS; step++, die = &origin) {
        linkage_name = linkage_name ?: pgo_cu_string(die->unit, pgo_die_value(die, PGO_FIELD_LINKAGE_NAME));
        if (!linkage_name && !name)
            name = pgo_cu_string(die->unit, pgo_die_value(die, PGO_FIELD_NAME));
        ret->line = ret->line ?: pgo_die_number(die, PGO_FIELD_DECL_LINE);
        if (!ret->file_unit && pgo_die_has(die, PGO_FIELD_DECL_FILE)) {
            ret->file_unit = die->unit;
            ret->file = pgo_die_number(die, PGO_FIELD_DECL_FILE);
        }
        const struct pgo_die_place next = origin_of(die);
        if (!next.unit || (linkage_name && ret->line && ret->file_unit))
            break;
        PGO_TRY(pgo_die_read(next.unit, next.offset, &origin));
    }
    name = linkage_name ?: name;
    ret->name = name && *name ? name : NULL;
    return NULL;
}

/* Walks */

struct pgo_error *pgo_die_walk_init(struct pgo_die_walk *walk, const struct pgo_cu *unit, uint64_t offset) {
    walk->in = entries_from(unit, offset);
    walk->error = NULL;
    walk->depth = 0;
    PGO_TRY(read_entry(unit, &walk->in, &walk->die));
    walk->next_depth = walk->die.abbreviation->depth_change;
    return NULL;
}

/* The end of the values that start at `at`; NULL if they are not that simple, or are close to `end`. */
static inline const uint8_t *take_stride(const uint8_t *at, const uint8_t *end, struct pgo_stride stride) {
    uint32_t number;
    if (!stride.is_valid || (size_t)(end - at) < stride.size + sizeof number + INT8_MAX)
        return NULL;
    memcpy(&number, at + stride.number_at, sizeof number);
    number = GUINT32_FROM_LE(number) & stride.number_mask;
    const uint32_t last_bytes = ~number & 0x80808080, block_size = number & stride.block_mask;
    if (!last_bytes || block_size > INT8_MAX)
        return NULL;
    return at + stride.size + __builtin_ctz(last_bytes) / 8 + block_size;
}

/* NULL if they are damaged. */
static const uint8_t *pass_values(struct pgo_die_walk *walk, const uint8_t *at,
                                  const struct pgo_abbreviation *abbreviation) {
    struct pgo_cursor in = {.at = at, .end = walk->in.end};
    read_values(&in, abbreviation, walk->die.unit->dialect, walk->die.values);
    return in.failed ? NULL : in.at;
}

/* The inner loop, which passes the entries of other kinds. It stops before a damaged one too.
 * A unit may end without closing its lists. */
static void pass_entries(struct pgo_die_walk *walk, unsigned kinds) {
    const pgo_abbreviations table = walk->die.unit->abbreviations;
    const uint8_t *at = walk->in.at, *const end = walk->in.end;
    unsigned depth = walk->next_depth, least = depth;
    while (depth && at < end) {
        struct pgo_cursor in = {.at = at, .end = end};
        const struct pgo_abbreviation *abbreviation = pgo_abbreviation_of(table, pgo_cursor_uleb(&in));
        if (in.failed || !abbreviation || abbreviation->kind & kinds)
            break;
        const uint8_t *next =
            take_stride(in.at, end, abbreviation->stride) ?: pass_values(walk, in.at, abbreviation);
        if (!next)
            break;
        depth += abbreviation->depth_change;
        least = MIN(least, depth);
        at = next;
    }
    walk->in.at = at;
    walk->next_depth = depth;
    walk->closed_depth = least;
}

bool pgo_die_walk_next(struct pgo_die_walk *walk, unsigned kinds) {
    pass_entries(walk, kinds);
    if (walk->next_depth == 0 || pgo_cursor_remaining(&walk->in) == 0)
        return false;
    walk->depth = walk->next_depth;
    walk->error = walk->depth > PGO_MAX_DIE_DEPTH
                      ? pgo_cursor_error(&walk->in, "entries nest more than %d deep", PGO_MAX_DIE_DEPTH)
                      : read_entry(walk->die.unit, &walk->in, &walk->die);
    if (!walk->error)
        walk->next_depth += walk->die.abbreviation->depth_change;
    return !walk->error;
}

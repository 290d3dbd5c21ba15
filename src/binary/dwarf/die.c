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

static void read_values(struct pgo_cursor *in, const struct pgo_abbreviation *abbreviation,
                        struct pgo_dialect dialect, struct pgo_value *values) {
    for (uint32_t i = 0; i < abbreviation->step_count; i++) {
        const struct pgo_step *step = &abbreviation->steps[i];
        pgo_cursor_take(in, step->gap);
        values[step->field] = step->form.width ? pgo_value_read(in, step->form, dialect)
                                               : (struct pgo_value){step->form.meaning, {step->constant}};
    }
    pgo_cursor_take(in, abbreviation->last_gap);
}

/* Steps over the entry. */
static struct pgo_error *read_entry(const struct pgo_cu *unit, struct pgo_cursor *in, struct pgo_die *ret) {
    ret->unit = unit;
    ret->offset = pgo_cu_offset_of(unit, in->at);
    ret->abbreviation = pgo_abbreviation_of(unit->abbreviations, pgo_cursor_uleb(in));
    if (ret->abbreviation)
        read_values(in, ret->abbreviation, unit->dialect, ret->values);
    return ret->abbreviation && !in->failed ? NULL : pgo_die_damage(ret, "an entry");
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
    walk->next_depth = walk->die.abbreviation->has_children;
    return NULL;
}

/* The inner loop, which passes the entries of other kinds. It stops before a damaged one too.
 * A unit may end without closing its lists. */
static void pass_entries(struct pgo_die_walk *walk, unsigned kinds) {
    const struct pgo_cu *unit = walk->die.unit;
    const pgo_abbreviations table = unit->abbreviations;
    const uint8_t *at = walk->in.at, *const end = walk->in.end;
    unsigned depth = walk->next_depth, least = depth;
    while (depth && at < end) {
        struct pgo_cursor in = {.at = at, .end = end};
        const uint64_t code = pgo_cursor_uleb(&in);
        const struct pgo_abbreviation *abbreviation = code ? pgo_abbreviation_of(table, code) : NULL;
        if (code && (!abbreviation || abbreviation->kind & kinds))
            break;
        if (abbreviation && abbreviation->has_fixed_size)
            pgo_cursor_take(&in, abbreviation->size);
        else if (abbreviation)
            read_values(&in, abbreviation, unit->dialect, walk->die.values);
        if (in.failed)
            break;
        depth = abbreviation ? depth + abbreviation->has_children : depth - 1;
        least = MIN(least, depth);
        at = in.at;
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
        walk->next_depth += walk->die.abbreviation->has_children;
    return !walk->error;
}

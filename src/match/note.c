#include "match/note.h"

#include "base/hash.h"
#include "base/saturate.h"

enum { RECENT_BITS = 12 };

bool pgo_note_has_better_bound(const struct pgo_note *note, const struct pgo_note *rival) {
    if (!note->has_bound || !rival->has_bound)
        return note->has_bound;
    return (pgo_spot_compare(&note->spot, &rival->spot) ?: pgo_location_compare(note->bound, rival->bound) ?: PGO_COMPARE(note->equals_bound, rival->equals_bound)) > 0;
}

static bool have_same_subject(const struct pgo_note *a, const struct pgo_note *b) {
    return a->function == b->function && pgo_location_key(a->location) == pgo_location_key(b->location) &&
           a->spot.file == b->spot.file && a->spot.line == b->spot.line && a->spot.column == b->spot.column &&
           a->callee == b->callee;
}

static size_t slot_of(const struct pgo_note *note) {
    const uint64_t place = pgo_location_key(note->location) + ((uint64_t)note->spot.column << 16);
    return pgo_slot_for(note->function->name->hash + place + (uintptr_t)note->callee, RECENT_BITS);
}

static void merge(struct pgo_note *into, const struct pgo_note *note) {
    into->kind = MAX(into->kind, note->kind);
    into->is_compiled |= note->is_compiled;
    into->has_count |= note->has_count;
    into->starts_block |= note->starts_block;
    pgo_accumulate(&into->count, note->count);
    if (pgo_note_has_better_bound(note, into)) {
        into->has_bound = true;
        into->bound = note->bound;
        into->equals_bound = note->equals_bound;
    }
}

/* Each inlined copy of a function says much the same. Merging a note into a recent one only saves memory and
 * time: finishing would do it too. */
void pgo_note_add(struct pgo_outlines *outlines, const struct pgo_note *note) {
    outlines->recent_notes = outlines->recent_notes ?: g_new0(struct pgo_note *, 1 << RECENT_BITS);
    struct pgo_note **recent = &outlines->recent_notes[slot_of(note)];
    if (*recent && have_same_subject(*recent, note)) {
        merge(*recent, note);
        return;
    }
    if (note->callee)
        pgo_outlines_refer(outlines, note->callee);
    struct pgo_outline *function = note->function;
    *recent = pgo_arena_copy(&outlines->notes, note, sizeof *note);
    *(function->last_note ? &function->last_note->next : &function->first_note) = *recent;
    function->last_note = *recent;
}

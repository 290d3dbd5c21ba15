#include "report/margin.h"

#include "profile/layout.h"

static void add_record(struct pgo_margin *margin, enum pgo_side side, struct pgo_location location,
                       const struct pgo_name *callee, uint64_t count) {
    struct pgo_margin_row record = {.location = location, .callee = callee};
    record.counts[side] = count;
    record.is_in[side] = true;
    PGO_PUSH(margin->records, record);
}

static bool has_line_at(const struct pgo_samples *samples, struct pgo_location location) {
    uint32_t i =
        PGO_PARTITION_POINT(line, samples->lines, pgo_location_compare(line->location, location) < 0);
    return i < samples->lines.len && pgo_location_compare(samples->lines.at[i].location, location) == 0;
}

static void add_copy(struct pgo_margin *margin, enum pgo_side side, const struct pgo_samples *samples) {
    PGO_FOREACH (line, samples->lines)
        add_record(margin, side, line->location, NULL, line->count);
    PGO_FOREACH (target, samples->targets)
        add_record(margin, side, target->location, target->name, target->count);
    PGO_FOREACH (slot, samples->inlinees) {
        const struct pgo_samples *inlinee = *slot;
        uint64_t calls = pgo_samples_entry_estimate(inlinee);
        add_record(margin, side, inlinee->call_site, inlinee->name, calls);
        /* An inlined call often leaves no code of the caller's own. */
        if (!has_line_at(samples, inlinee->call_site))
            add_record(margin, side, inlinee->call_site, NULL, calls);
    }
}

static int by_place(const void *left, const void *right) {
    const struct pgo_margin_row *a = left, *b = right;
    if (a->callee && b->callee)
        return pgo_call_compare(a->location, a->callee, b->location, b->callee);
    return pgo_location_compare(a->location, b->location) ?: PGO_COMPARE(!b->callee, !a->callee);
}

static bool is_sorted(pgo_margin_rows rows) {
    for (uint32_t i = 1; i < rows.len; i++)
        if (by_place(&rows.at[i - 1], &rows.at[i]) > 0)
            return false;
    return true;
}

/* Makes one row of those with the same place. Calls always add up. */
static void merge_rows(pgo_margin_rows *rows, bool add_lines) {
    if (!is_sorted(*rows))
        PGO_SORT(*rows, by_place);
    uint32_t kept = 0;
    PGO_FOREACH (row, *rows) {
        if (kept == 0 || by_place(&rows->at[kept - 1], row) != 0) {
            rows->at[kept++] = *row;
            continue;
        }
        struct pgo_margin_row *sum = &rows->at[kept - 1];
        for (enum pgo_side side = PGO_BASE; side < PGO_SIDES; side++) {
            uint64_t a = sum->counts[side], b = row->counts[side];
            sum->counts[side] = add_lines || row->callee ? pgo_saturating_add(a, b) : MAX(a, b);
            sum->is_in[side] |= row->is_in[side];
        }
    }
    rows->len = kept;
}

static void put_on_line(struct pgo_margin *margin, struct pgo_margin_row record, uint32_t line) {
    record.location = (struct pgo_location){.line_offset = line};
    PGO_PUSH(margin->rows, record);
}

/* A probe may stand for several lines. Returns whether it found any. */
static bool place(struct pgo_margin *margin, const struct pgo_margin_row *record,
                  const struct pgo_outline *outline, const struct pgo_outlines *outlines) {
    uint32_t site = pgo_outline_site_at(outline, pgo_site_location(outlines, record->location)), last = 0;
    if (site == PGO_NO_SITE)
        return false;
    PGO_FOREACH (spot, outline->sites.at[site].spots) {
        if (spot->file != outline->declaration.file || spot->line <= last)
            continue;
        put_on_line(margin, *record, last = spot->line);
        if (record->callee)
            break;
    }
    return last > 0;
}

void pgo_margin_fill(struct pgo_margin *margin, const struct pgo_catalog_entry *function,
                     const struct pgo_outline *outline, const struct pgo_outlines *outlines) {
    margin->rows.len = margin->records.len = 0;
    margin->unplaced = 0;
    for (enum pgo_side side = PGO_BASE; side < PGO_SIDES; side++)
        PGO_FOREACH (copy, function->fitted[side])
            add_copy(margin, side, copy->samples);
    merge_rows(&margin->records, true);
    PGO_FOREACH (record, margin->records) {
        if (!outline)
            put_on_line(margin, *record, record->location.line_offset);
        else if (!place(margin, record, outline, outlines) && !record->callee)
            pgo_accumulate(&margin->unplaced, record->counts[PGO_TEST]);
    }
    merge_rows(&margin->rows, false);
}

void pgo_margin_deinit(struct pgo_margin *margin) {
    PGO_FREE(margin->rows);
    PGO_FREE(margin->records);
}

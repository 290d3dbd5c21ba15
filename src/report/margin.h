/* What stands beside a function's source: for each line, its count over all copies, and its calls. */
#pragma once

#include "match/outline.h"
#include "report/catalog.h"

/* Until the rows are placed, `location` is the profile's; then it is a line, and no discriminator. */
struct pgo_margin_row {
    struct pgo_location location;
    const struct pgo_name *callee; /* NULL for the count of the line itself */
    uint64_t counts[PGO_SIDES];
    bool is_in[PGO_SIDES];
};

typedef PGO_VECTOR(struct pgo_margin_row) pgo_margin_rows;

/* A zeroed margin is ready, and may be filled again and again. */
struct pgo_margin {
    pgo_margin_rows rows;    /* by line, and then by callee */
    uint64_t unplaced;       /* counts of PGO_TEST that belong to no line of the function's file */
    pgo_margin_rows records; /* private */
};

/* A line has the largest count of the locations on it. With no `outline`, the lines are the profile's own
 * line offsets or probes. */
void pgo_margin_fill(struct pgo_margin *margin, const struct pgo_catalog_entry *function,
                     const struct pgo_outline *outline, const struct pgo_outlines *outlines);
void pgo_margin_deinit(struct pgo_margin *margin);

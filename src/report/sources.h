/* Where a binary says that the functions of a catalog are, and the text of just those lines. */
#pragma once

#include "match/outline.h"
#include "report/catalog.h"

struct pgo_source_options {
    const char *binary;
    const char *tree; /* a folder or a Git revision to look in first; or NULL */
    bool omit_text;
};

struct pgo_line_range {
    uint32_t first, last;
};

typedef PGO_VECTOR(struct pgo_line_range) pgo_line_ranges;

struct pgo_excerpt {
    const struct pgo_name *path; /* within the tree, if it was found there */
    pgo_line_ranges ranges;
    struct pgo_buffer text; /* the lines outside the ranges are empty */
    bool is_found;
    bool is_newer; /* than the binary; not known of a file in the tree */
};

struct pgo_whereabouts {
    const struct pgo_outline *outline; /* NULL if the binary does not place the function */
    uint32_t excerpt;                  /* an index */
    pgo_line_ranges ranges;            /* sorted and disjoint */
};

/* Zeroed, it places nothing. */
struct pgo_sources {
    const struct pgo_outlines *outlines; /* those for PGO_TEST */
    struct pgo_whereabouts *functions;   /* for each entry of the catalog */
    PGO_VECTOR(struct pgo_excerpt) excerpts;
    struct pgo_arena arena;
};

/* Borrows the binary's `code`, with files, as read for each profile that is there. A source file that is not
 * there is no failure. `sources` starts zeroed, and needs pgo_sources_deinit() even after a failure. */
struct pgo_error *pgo_sources_init(struct pgo_sources *sources, const struct pgo_catalog *catalog,
                                   const struct pgo_outlines *const code[PGO_SIDES],
                                   const struct pgo_source_options *options);
void pgo_sources_deinit(struct pgo_sources *sources);

static inline struct pgo_whereabouts pgo_sources_find(const struct pgo_sources *sources,
                                                      const struct pgo_catalog_entry *function) {
    return sources->functions ? sources->functions[function->index] : (struct pgo_whereabouts){0};
}

/* Pairs statements on evidence that holds wherever they are, so that moves cost nothing. */
#pragma once

#include "source/document.h"

/* The weight that equal code needs to count as the same code: within a function, and anywhere. */
enum { PGO_LOCAL_EVIDENCE = 3, PGO_GLOBAL_EVIDENCE = 20 };

static inline void pgo_link(struct pgo_statement *old, struct pgo_statement *new) {
    old->partner = new;
    new->partner = old;
}

/* Links two equal subtrees, if their roots are free. Either may be NULL. */
bool pgo_link_equal(struct pgo_statement *old, struct pgo_statement *new);

/* Links free subtrees, and runs of them, that each side has once; and then their equal neighbours. */
void pgo_anchor_code(const pgo_unit_list units[PGO_SIDES], unsigned min_weight);

/* Links the headers of the unit's linked statements to similar headers above the partners. */
void pgo_anchor_parents(struct pgo_unit *old);

/* Links free headers that each side has once, whatever their bodies. */
void pgo_anchor_headers(const pgo_unit_list units[PGO_SIDES]);

/* Links free subtrees that are too slight to count elsewhere, but occur once under each of two partners. */
void pgo_anchor_siblings(const pgo_unit_list units[PGO_SIDES]);

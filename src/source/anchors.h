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

/* Links free subtrees that each side of one function has once; and then their equal neighbours. */
void pgo_anchor_unique(const pgo_unit_list units[PGO_SIDES]);

/* The same for runs of siblings too. */
void pgo_anchor_runs(const pgo_unit_list units[PGO_SIDES], unsigned min_weight);

/* The same for code too slight or too common to count elsewhere, if it occurs once under each of two
 * partners. */
void pgo_anchor_in_scopes(const pgo_unit_list units[PGO_SIDES]);

/* The same right under one header, which has just been linked. */
void pgo_anchor_children(struct pgo_statement *old);

/* Links the headers of the unit's linked statements to similar headers above the partners. */
void pgo_anchor_parents(struct pgo_unit *old);

/* Links headers that the unit and its partner each have once, whatever their bodies. */
void pgo_anchor_headers(struct pgo_unit *old);

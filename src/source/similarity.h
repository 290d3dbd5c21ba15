/* Compares two statements. */
#pragma once

#include "source/statement.h"

#define PGO_NO_TOKEN UINT32_MAX

/* The percentage of their own tokens, by weight, that both have in the same order.
 * Unless `counterparts` is NULL, it gets for each old token the index of the new one, or PGO_NO_TOKEN. */
unsigned pgo_align_tokens(const struct pgo_statement *old, const struct pgo_statement *new,
                          uint32_t *counterparts);

/* The same for their descendants: 100 if those are equal, and otherwise an estimate. */
unsigned pgo_body_similarity(const struct pgo_statement *old, const struct pgo_statement *new);

/* The new statement whose children and braces stand for those of `old`, which has a partner. It is that
 * partner, unless the arms of an `if` and its `else` have changed places. */
struct pgo_statement *pgo_body_partner(struct pgo_statement *old);

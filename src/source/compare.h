/* The order in which evidence is used: the strongest first, since each statement can have only one partner.
 */
#pragma once

#include "source/documents.h"

/* Gives the units and statements of all changed documents their partners, reading more documents if code has
 * left its file. `renamed` gains the new name of each identifier that was renamed throughout. */
struct pgo_error *pgo_compare_documents(struct pgo_documents *documents, const struct pgo_parallel *parallel,
                                        GHashTable *renamed);

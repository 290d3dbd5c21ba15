/* Lets parsers ignore #if, although each of its branches may open or close the same bracket. */
#pragma once

#include "source/token.h"

/* The first branch that is not `#if 0` keeps its brackets. In the others, those that change the depth become
 * PGO_WORD_SPARE_BRACKET. */
void pgo_balance_branches(struct pgo_tokens *tokens);

/* Code that was inserted beside code of the same shape leaves it open which of the two is the old. */
#pragma once

#include "match/anchors.h"

/* Unpairs the old sites that would fit the inserted code just as well, where a guess would matter.
 * `claimants` has the old site of each new one, and is left as it is. */
void pgo_withdraw_doubtful(const struct pgo_anchors *anchors, const uint32_t *claimants, uint32_t *partners);

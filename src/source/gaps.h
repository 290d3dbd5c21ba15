/* Pairs the statements that lie between linked ones: edited statements, and those too common to be anchors.
 */
#pragma once

#include "source/document.h"

/* Looks beside and under each linked statement of the unit, wherever its partner is. */
void pgo_fill_gaps(struct pgo_unit *old);

/* Outlines of new code that has not been built, from the old code and the trails of its source. */
#pragma once

#include "match/outline.h"

/* Both are of lines, and `new` is empty. It is finished on return. An old function whose new name cannot
 * be known counts as deleted from then on. */
void pgo_predict_outlines(struct pgo_outlines *old, struct pgo_outlines *new,
                          const struct pgo_parallel *parallel);

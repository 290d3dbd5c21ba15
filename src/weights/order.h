/* The order in which a module's functions are planned. Private to this folder. */
#pragma once

#include "weights/annotation.h"

/* The functions that the profile knows, callers first. In a cycle, the most frequent calls decide.
 * The caller frees the vector. */
pgo_ir_functions pgo_order_callers_first(const struct pgo_annotation *job);

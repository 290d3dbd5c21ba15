/* A look at a module after each pass of a pipeline. */
#pragma once

#include "ir/helper/functions.h"

/* Told that `pass` has run, and which functions it may have changed. It may only read the module, and set
 * tags. In a function with hundreds of loops, `pass` can name several, as in "licm or loop-rotate". */
typedef void pgo_ir_pass_observer(void *context, const char *pass, pgo_ir_values functions);

/* Runs the pipeline just as it is, and reports each pass in it, however deeply that is nested.
 * Call this once in a process. */
struct pgo_error *pgo_ir_observe_passes(const struct pgo_ir_unit *unit, const char *pipeline,
                                        pgo_ir_pass_observer *observe, void *context);

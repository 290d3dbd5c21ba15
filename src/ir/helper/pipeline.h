/* Running LLVM's ordinary passes. */
#pragma once

#include "ir/helper/functions.h"
#include "ir/helper/module.h"

/* `pipeline` is spelt as for `opt -passes`. */
struct pgo_error *pgo_ir_run_passes(const struct pgo_ir_unit *unit, const char *pipeline);

/* Runs what Clang does before it loads a profile: the pass that gives the code its keys, and a clean-up. */
struct pgo_error *pgo_ir_prepare(struct pgo_ir_unit *unit, enum pgo_ir_keys keys);

/* Turns what is left of __builtin_expect into branch weights. */
struct pgo_error *pgo_ir_lower_expectations(const struct pgo_ir_unit *unit);

/* Told that `pass` has run, and which functions it may have changed. It may only read the module, and set
 * tags. In a function with hundreds of loops, `pass` can name several, as in "licm or loop-rotate". */
typedef void pgo_ir_pass_observer(void *context, const char *pass, pgo_ir_values functions);

/* Runs the pipeline just as it is, and reports each pass in it, however deeply that is nested.
 * Call this once in a process. */
struct pgo_error *pgo_ir_observe_passes(const struct pgo_ir_unit *unit, const char *pipeline,
                                        pgo_ir_pass_observer *observe, void *context);

/* Running LLVM's ordinary passes. */
#pragma once

#include "ir/helper/module.h"

/* `pipeline` is spelt as for `opt -passes`. For chores: the passes know neither the target nor any aliases.
 */
struct pgo_error *pgo_ir_run_passes(const struct pgo_ir_unit *unit, const char *pipeline);

/* Runs it as `opt -debug-pass-manager` would, which logs each pass. */
struct pgo_error *pgo_ir_run_logged(const struct pgo_ir_unit *unit, const char *pipeline);

/* Runs what Clang does before it loads a profile: the pass that gives the code its keys, and a clean-up. */
struct pgo_error *pgo_ir_prepare(struct pgo_ir_unit *unit, enum pgo_ir_keys keys);

/* Turns what is left of __builtin_expect into branch weights. */
struct pgo_error *pgo_ir_lower_expectations(const struct pgo_ir_unit *unit);

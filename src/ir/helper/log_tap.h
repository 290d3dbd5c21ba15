/* A look at each line that LLVM logs, at the moment that it does so. */
#pragma once

#include "base/text.h"

/* Returns whether it has dealt with the line. Any other goes on to standard error. */
typedef bool pgo_ir_log_reader(void *context, struct pgo_text line);

/* NULL ends it. No other thread may write to standard error meanwhile. */
void pgo_ir_tap_log(pgo_ir_log_reader *read_line, void *context);

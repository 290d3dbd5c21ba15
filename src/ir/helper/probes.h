/* The probe ids and checksums that LLVM's pseudo-probe pass would give. */
#pragma once

#include "ir/helper/module.h"

/* Sets the probes of the body's blocks and calls, and its function's checksum. */
void pgo_ir_predict_probes(struct pgo_ir_body *body);

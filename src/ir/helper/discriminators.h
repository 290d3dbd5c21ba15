/* The discriminators that LLVM's add-discriminators pass would give. */
#pragma once

#include "ir/helper/module.h"

/* Writes them into the locations of the body's instructions. */
void pgo_ir_predict_discriminators(struct pgo_ir_body *body, bool flow_sensitive);

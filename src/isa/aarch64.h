/* What an AArch64 instruction does to the flow of control. */
#pragma once

#include "isa/flow.h"

/* Decodes the instruction at the start of `size` bytes, of which there is at least one. */
struct pgo_decoded pgo_aarch64_decode(const uint8_t *bytes, size_t size);

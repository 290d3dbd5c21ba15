/* The constants in an x86-64 instruction that say what it does, and not where the code or its frame lies. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Each is 0 if there is none. */
struct pgo_x86_constants {
    int64_t immediate;
    int64_t field; /* a displacement from a register other than the stack or instruction pointer */
};

struct pgo_x86_constants pgo_x86_constants(const uint8_t *bytes, size_t size);

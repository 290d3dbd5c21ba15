/* LLVM's extbinary and plain binary formats, and GCC's .afdo. */
#include "support/profile_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    /* A valid change to these formats mostly keeps the size. */
    size_t dice = 0;
    for (size_t i = 0; i < size; i++)
        dice += bytes[i];
    check_profile(fuzz_file("input", bytes, size), dice);
    return 0;
}

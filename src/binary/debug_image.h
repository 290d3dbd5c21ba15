/* An ELF file in memory whose debug sections are not compressed.
 *
 * libdw would inflate every debug section, one after the other, with zlib, and again for each thread's
 * handle. This inflates only those that we read, side by side, and once. */
#pragma once

#include "base/parallel.h"
#include "binary/elf.h"

struct pgo_debug_image {
    const uint8_t *bytes; /* the file's own, if none of its sections is compressed */
    size_t size;
    void *mapping;
};

/* Borrows `elf`. pgo_debug_image_deinit() must follow, even after a failure. */
struct pgo_error *pgo_debug_image_init(struct pgo_debug_image *image, const struct pgo_elf *elf,
                                       const struct pgo_parallel *parallel);
void pgo_debug_image_deinit(struct pgo_debug_image *image);

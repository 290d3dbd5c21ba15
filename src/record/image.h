/* An ELF file as another process has loaded it. Its memory is the only sure source: the path may by now lead
 * to another build, to nothing, or into another container. */
#pragma once

#include "base/build_id.h"

#include <sys/types.h>

struct pgo_image {
    uint64_t address; /* of its ELF header; 0 if there is none */
    uint64_t digest;  /* of its headers */
    uint64_t build_id_address;
    struct pgo_build_id build_id;
    uint8_t build_id_size;
};

struct pgo_image pgo_image_at(pid_t tid, uint64_t address);

/* Whether the same build is still loaded there. It costs one system call. */
bool pgo_image_is_unchanged(pid_t tid, const struct pgo_image *image);

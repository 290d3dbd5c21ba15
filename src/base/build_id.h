/* A GNU build id as perf stores it: the first 20 bytes, padded with zeros. All zeros means none. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct pgo_build_id {
    uint8_t bytes[20];
};

struct pgo_build_id pgo_build_id_of(const void *bytes, size_t size);

bool pgo_build_id_is_known(const struct pgo_build_id *id);
bool pgo_build_id_equal(const struct pgo_build_id *a, const struct pgo_build_id *b);

struct pgo_build_id_text {
    char text[41];
};

/* Hexadecimal, or "none". */
struct pgo_build_id_text pgo_build_id_text(const struct pgo_build_id *id);

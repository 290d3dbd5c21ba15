#include "base/build_id.h"

#include <glib.h>
#include <stdio.h>

struct pgo_build_id pgo_build_id_of(const void *bytes, size_t size) {
    struct pgo_build_id id = {0};
    memcpy(id.bytes, bytes, MIN(size, sizeof id.bytes));
    return id;
}

bool pgo_build_id_is_known(const struct pgo_build_id *id) {
    return !pgo_build_id_equal(id, &(struct pgo_build_id){0});
}

bool pgo_build_id_equal(const struct pgo_build_id *a, const struct pgo_build_id *b) {
    return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

struct pgo_build_id_text pgo_build_id_text(const struct pgo_build_id *id) {
    /* Linkers make ids of whole words, so a word of zeros at the end is padding. */
    size_t size = sizeof id->bytes;
    while (size && memcmp(&id->bytes[size - 4], "\0\0\0", 4) == 0)
        size -= 4;
    struct pgo_build_id_text hex = {"none"};
    for (size_t i = 0; i < size; i++)
        snprintf(&hex.text[2 * i], 3, "%02x", id->bytes[i]);
    return hex;
}

/* Scope guards: `PGO_GUARD(pgo_file_deinit) struct pgo_file file = {0};` runs the function at scope exit. */
#pragma once

#define PGO_GUARD(release) __attribute__((cleanup(release)))

/* Lets `PGO_OWNED(pgo_thing) *thing = NULL;` declare a pointer that dies by pgo_thing_destroy(). */
#define PGO_DEFINE_OWNED(tag)                                 \
    static inline void tag##_destroy_at(struct tag **owned) { \
        tag##_destroy(*owned);                                \
    }
#define PGO_OWNED(tag) PGO_GUARD(tag##_destroy_at) struct tag

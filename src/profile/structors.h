/* The variants of a C++ constructor or destructor, whose symbols differ in one digit. */
#pragma once

#include "base/names.h"

enum pgo_structor {
    PGO_BASE_STRUCTOR = '2',
    PGO_UNIFIED_STRUCTOR = '4', /* GCC's name for the source that the others are cloned from */
};

/* The symbol of the variant `to` if `name` is that of the variant `from`; otherwise `name`. */
const struct pgo_name *pgo_structor_respell(struct pgo_names *names, const struct pgo_name *name,
                                            enum pgo_structor from, enum pgo_structor to);

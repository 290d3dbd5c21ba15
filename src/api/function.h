/* The handle of a function. */
#pragma once

#include "api/api.h"

/* Of a function that stands at the top of a compiler's profile. */
const struct pgokit_function *pgo_api_function(const struct pgo_function *function);

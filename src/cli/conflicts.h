/* Reports on the samples that were left out for their checksum. Both sum the list by name and checksum first.
 */
#pragma once

#include "cli/label.h"

/* The largest few, on standard error. */
void pgo_conflicts_print(pgo_conflicts *conflicts);

json_t *pgo_json_conflicts(pgo_conflicts *conflicts);

/* BOLT's profiles in the terms of the others, for the statistics that need only records with counts:
 * summaries, densities and overlaps. */
#pragma once

#include "profile/bolt.h"
#include "profile/profile.h"

/* Each edge, call and plain sample with a count becomes a line, at a location that is the same in all
 * profiles of one binary and form. A branch from unknown code belongs to the function that it enters. Memory
 * accesses are left out. The caller destroys the result, which needs only the table of names. */
struct pgo_profile *pgo_bolt_view(const struct pgo_bolt_profile *profile);

/* From YAML's ids, by GUINT_TO_POINTER(), to the functions' names. The caller releases it. */
GHashTable *pgo_bolt_names_by_id(const struct pgo_bolt_profile *profile);

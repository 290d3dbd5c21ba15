/* The records of functions in a profile for BOLT. */
#pragma once

#include "cli/cli.h"
#include "cli/label.h"
#include "profile/bolt.h"

/* `functions` are of the profile's pgo_bolt_view(). */
void pgo_records_report(const struct pgo_cli *cli, const struct pgo_bolt_profile *profile,
                        pgo_functions functions, struct pgo_label_style style);

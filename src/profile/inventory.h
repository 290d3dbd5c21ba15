/* What a profile's functions make use of: the facts that a writer needs before it starts. */
#pragma once

#include "profile/profile.h"

struct pgo_inventory {
    pgo_name_list names; /* of functions, callers, inlinees, targets and vtables: each once, in no order */
    bool guids;          /* some name is known only by its hash */
    bool vtables;
    bool inlinee_metadata;               /* some inlinee has a checksum or attributes */
    uint32_t attributes;                 /* the union */
    const struct pgo_function *too_long; /* the first with a location beyond PGO_MAX_LINE_OFFSET, or NULL */
};

void pgo_inventory_init(struct pgo_inventory *inventory, const struct pgo_names *names,
                        pgo_functions functions, const struct pgo_parallel *parallel);
void pgo_inventory_deinit(struct pgo_inventory *inventory);

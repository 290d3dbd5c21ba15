/* The probes of some code, by instruction and by scope. A listing is indexed when it is first asked about. */
#pragma once

#include "gen/execution.h"

struct pgo_indexed_probe {
    const struct pgo_scope *scope;
    struct pgo_location location;
    uint32_t line; /* the index of its location among the scope's blank lines */
    bool is_call;
};

typedef PGO_VECTOR(struct pgo_indexed_probe) pgo_indexed_probes;
typedef PGO_VECTOR(struct pgo_line) pgo_blank_lines;

/* Start with `code` set, which is borrowed. */
struct pgo_probe_index {
    const struct pgo_code *code;
    struct pgo_indexed_listing *listings;
    struct pgo_arena arena;
};

void pgo_probe_index_deinit(struct pgo_probe_index *index);

/* The listing's probes from one instruction to another. */
pgo_indexed_probes pgo_probes_between(struct pgo_probe_index *index, const struct pgo_listing *listing,
                                      uint32_t first, uint32_t last);

/* NULL if the instruction has none. */
const struct pgo_indexed_probe *pgo_probe_of_call(struct pgo_probe_index *index, struct pgo_spot spot);

/* A line with a count of 0 for each location of the scope's own probes, in order. */
pgo_blank_lines pgo_probes_as_lines(struct pgo_probe_index *index, const struct pgo_listing *listing,
                                    const struct pgo_scope *scope);

#include "gen/probe_index.h"

#include "base/sort.h"

struct pgo_indexed_listing {
    struct pgo_indexed_probe *probes; /* by instruction, and then in the order of their section */
    uint32_t *first_probes;           /* for each instruction and the end: an index into those */
    struct pgo_line *lines;           /* by scope, and then by location */
    uint32_t *first_lines;            /* for each scope and the end */
};

void pgo_probe_index_deinit(struct pgo_probe_index *index) {
    g_free(index->listings);
    pgo_arena_deinit(&index->arena);
}

static void sort_by_instruction(struct pgo_arena *arena, const struct pgo_listing *listing,
                                struct pgo_indexed_listing *known) {
    known->probes = pgo_arena_alloc(arena, listing->probes.len * sizeof *known->probes);
    uint32_t *firsts = known->first_probes = PGO_ARENA_ZEROS(arena, uint32_t, listing->instructions.len + 2);
    PGO_FOREACH (probe, listing->probes)
        firsts[probe->instruction + 2] += pgo_probe_is_readable(probe);
    for (uint32_t i = 2; i <= listing->instructions.len; i++)
        firsts[i] += firsts[i - 1];
    PGO_FOREACH (probe, listing->probes)
        if (pgo_probe_is_readable(probe))
            known->probes[firsts[probe->instruction + 1]++] = (struct pgo_indexed_probe){
                probe->scope, {probe->index, probe->discriminator}, .is_call = probe->is_call};
}

static void list_lines(struct pgo_arena *arena, const struct pgo_listing *listing,
                       struct pgo_indexed_listing *known) {
    PGO_LOCAL_VECTOR(struct pgo_indexed_probe *, order);
    PGO_RESERVE(order, listing->probes.len);
    bool has_discriminators = false;
    for (uint32_t i = 0; i < known->first_probes[listing->instructions.len]; i++) {
        PGO_PUSH(order, &known->probes[i]);
        has_discriminators |= known->probes[i].location.discriminator != 0;
    }
    if (has_discriminators)
        PGO_SORT_BY_KEY(probe, order, (*probe)->location.discriminator);
    PGO_SORT_BY_KEY(probe, order, (uint64_t)(*probe)->scope->id << 32 | (*probe)->location.line_offset);

    known->lines = pgo_arena_alloc(arena, order.len * sizeof *known->lines);
    known->first_lines = PGO_ARENA_ZEROS(arena, uint32_t, listing->scope_count + 1);
    for (uint32_t scope = 0, next = 0, count = 0; scope < listing->scope_count; scope++) {
        const uint32_t first = count;
        for (; next < order.len && order.at[next]->scope->id == scope; next++) {
            struct pgo_indexed_probe *probe = order.at[next];
            if (count == first || pgo_location_compare(known->lines[count - 1].location, probe->location))
                known->lines[count++] = (struct pgo_line){.location = probe->location};
            probe->line = count - 1 - first;
        }
        known->first_lines[scope + 1] = count;
    }
}

static const struct pgo_indexed_listing *know(struct pgo_probe_index *index,
                                              const struct pgo_listing *listing) {
    index->listings = index->listings ?: g_new0(struct pgo_indexed_listing, index->code->binary->extents.len);
    struct pgo_indexed_listing *known = &index->listings[listing - index->code->listings];
    if (!known->first_probes) {
        sort_by_instruction(&index->arena, listing, known);
        list_lines(&index->arena, listing, known);
    }
    return known;
}

pgo_indexed_probes pgo_probes_between(struct pgo_probe_index *index, const struct pgo_listing *listing,
                                      uint32_t first, uint32_t last) {
    const struct pgo_indexed_listing *known = know(index, listing);
    return (pgo_indexed_probes){known->probes + known->first_probes[first],
                                .len = known->first_probes[last + 1] - known->first_probes[first]};
}

const struct pgo_indexed_probe *pgo_probe_of_call(struct pgo_probe_index *index, struct pgo_spot spot) {
    if (!spot.listing || spot.listing->probes.len == 0)
        return NULL;
    pgo_indexed_probes probes = pgo_probes_between(index, spot.listing, spot.index, spot.index);
    PGO_FOREACH (probe, probes)
        if (probe->is_call)
            return probe;
    return NULL;
}

pgo_blank_lines pgo_probes_as_lines(struct pgo_probe_index *index, const struct pgo_listing *listing,
                                    const struct pgo_scope *scope) {
    const struct pgo_indexed_listing *known = know(index, listing);
    const uint32_t *firsts = &known->first_lines[scope->id];
    return (pgo_blank_lines){known->lines + firsts[0], .len = firsts[1] - firsts[0]};
}

#include "profile/samples.h"

struct pgo_line *pgo_samples_line(struct pgo_arena *arena, struct pgo_samples *samples,
                                  struct pgo_location location) {
    uint64_t key = pgo_location_key(location);
    uint32_t i = PGO_PARTITION_POINT(line, samples->lines, pgo_location_key(line->location) < key);
    if (i == samples->lines.len || pgo_location_key(samples->lines.at[i].location) != key)
        PGO_INSERT_IN(arena, samples->lines, i, (struct pgo_line){.location = location});
    return &samples->lines.at[i];
}

struct pgo_target *pgo_samples_target(struct pgo_arena *arena, struct pgo_samples *samples,
                                      struct pgo_location location, const struct pgo_name *callee) {
    pgo_targets *targets = &samples->targets;
    uint32_t i = PGO_PARTITION_POINT(target, *targets,
                                     pgo_call_compare(target->location, target->name, location, callee) < 0);
    if (i == targets->len ||
        pgo_call_compare(targets->at[i].location, targets->at[i].name, location, callee)) {
        pgo_samples_line(arena, samples, location);
        PGO_INSERT_IN(arena, *targets, i, (struct pgo_target){.location = location, .name = callee});
    }
    return &targets->at[i];
}

/* Finds the inlinee, or NULL and the place for it. */
static struct pgo_samples *seek_inlinee(const struct pgo_samples *samples, struct pgo_location call_site,
                                        const struct pgo_name *callee, uint32_t *place) {
    *place =
        PGO_PARTITION_POINT(inlinee, samples->inlinees,
                            pgo_call_compare((*inlinee)->call_site, (*inlinee)->name, call_site, callee) < 0);
    struct pgo_samples *next = *place < samples->inlinees.len ? samples->inlinees.at[*place] : NULL;
    return next && pgo_call_compare(next->call_site, next->name, call_site, callee) == 0 ? next : NULL;
}

struct pgo_samples *pgo_samples_find_inlinee(const struct pgo_samples *samples, struct pgo_location call_site,
                                             const struct pgo_name *callee) {
    uint32_t place;
    return seek_inlinee(samples, call_site, callee, &place);
}

struct pgo_samples *pgo_samples_inlinee(struct pgo_arena *arena, struct pgo_samples *samples,
                                        struct pgo_location call_site, const struct pgo_name *callee) {
    uint32_t place;
    struct pgo_samples *inlinee = seek_inlinee(samples, call_site, callee, &place);
    if (inlinee)
        return inlinee;
    inlinee = PGO_ARENA_NEW(arena, struct pgo_samples);
    inlinee->name = callee;
    inlinee->call_site = call_site;
    PGO_INSERT_IN(arena, samples->inlinees, place, inlinee);
    return inlinee;
}

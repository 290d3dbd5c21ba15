#include "weights/records.h"

#include "profile/discriminator.h"
#include "profile/layout.h"

void pgo_records_deinit(struct pgo_records *records) {
    g_clear_pointer(&records->copies, g_hash_table_unref);
}

/* The samples of the copy of a function that `location` lies in. */
static const struct pgo_samples *find_copy(struct pgo_records *records,
                                           const struct pgo_ir_location *location) {
    if (!location->inlined_at || !location->function)
        return records->samples;
    if (location->inlined_at == records->latest_call)
        return records->latest_copy;
    records->copies = records->copies ?: g_hash_table_new(NULL, NULL);
    void *copy = NULL;
    if (!g_hash_table_lookup_extended(records->copies, location->inlined_at, NULL, &copy)) {
        enum pgo_ir_keys keys = records->job->keys;
        const struct pgo_ir_location *call = pgo_ir_counted_location(location->inlined_at, keys);
        const struct pgo_samples *caller = find_copy(records, call);
        struct pgo_location site =
            keys == PGO_IR_KEYS_PROBES
                ? (struct pgo_location){pgo_discriminator_probe_index(location->inlined_at->discriminator), 0}
                : pgo_ir_line_key(call, call->function, keys);
        copy = caller ? pgo_samples_find_inlinee(caller, site, location->function->name) : NULL;
        g_hash_table_insert(records->copies, (void *)location->inlined_at, copy);
    }
    records->latest_call = location->inlined_at;
    return records->latest_copy = copy;
}

struct pgo_key pgo_records_key(struct pgo_records *records, const struct pgo_ir_instruction *instruction) {
    enum pgo_ir_keys keys = records->job->keys;
    if (keys == PGO_IR_KEYS_PROBES ? !instruction->probe : !instruction->location.function)
        return (struct pgo_key){0};
    const struct pgo_ir_location *location = pgo_ir_counted_location(&instruction->location, keys);
    if (keys != PGO_IR_KEYS_PROBES)
        return (struct pgo_key){find_copy(records, location),
                                pgo_ir_line_key(location, location->function, keys)};
    /* Such a probe came with a function that was inlined without debug information. */
    if (instruction->role == PGO_IR_BLOCK_PROBE && location->function &&
        instruction->probe_guid != location->function->probe_guid)
        return (struct pgo_key){0};
    return (struct pgo_key){find_copy(records, location), {instruction->probe, 0}};
}

const struct pgo_line *pgo_key_line(struct pgo_key key) {
    uint64_t wanted = pgo_location_key(key.location);
    return PGO_FIND(line, key.samples->lines, PGO_COMPARE(pgo_location_key(line->location), wanted));
}

struct pgo_target_span pgo_key_targets(struct pgo_key key) {
    uint64_t wanted = pgo_location_key(key.location);
    uint32_t first =
        PGO_PARTITION_POINT(each, key.samples->targets, pgo_location_key(each->location) < wanted);
    uint32_t end =
        PGO_PARTITION_POINT(each, key.samples->targets, pgo_location_key(each->location) <= wanted);
    return (struct pgo_target_span){first < end ? key.samples->targets.at + first : NULL, end - first};
}

struct pgo_inlinee_span pgo_key_inlinees(struct pgo_key key) {
    uint64_t wanted = pgo_location_key(key.location);
    uint32_t first =
        PGO_PARTITION_POINT(each, key.samples->inlinees, pgo_location_key((*each)->call_site) < wanted);
    uint32_t end =
        PGO_PARTITION_POINT(each, key.samples->inlinees, pgo_location_key((*each)->call_site) <= wanted);
    return (struct pgo_inlinee_span){first < end ? key.samples->inlinees.at + first : NULL, end - first};
}

uint64_t pgo_instruction_share(const struct pgo_annotation *job, const struct pgo_ir_instruction *instruction,
                               uint64_t count) {
    if (job->keys != PGO_IR_KEYS_PROBES || instruction->percent >= 100)
        return count;
    return count / 100 * instruction->percent + count % 100 * instruction->percent / 100;
}

uint64_t pgo_inlinee_entries(const struct pgo_annotation *job, const struct pgo_samples *inlinee) {
    return job->traits.contexts && inlinee->head ? inlinee->head : pgo_samples_entry_estimate(inlinee);
}

/* The samples of perf.data, as perf_event_open(2) describes them. The fields that follow the branch stack,
 * such as registers and the copy of the stack, are never looked at. */
#include "perf/data.h"

enum { WORD = sizeof(uint64_t) };

/* Two bits of a branch's flags, which a processor fills in for every branch or for none. */
enum { SPECULATION_SHIFT = 24, WRONG_PATH = 1 };

/* A cookie follows: see deferred.h. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

#define SOME_BRANCHES                                                                            \
    (PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN | PERF_SAMPLE_BRANCH_IND_CALL | \
     PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_IND_JUMP | PERF_SAMPLE_BRANCH_CALL |           \
     PERF_SAMPLE_BRANCH_ABORT_TX)

static inline void skip_fields(struct pgo_cursor *in, uint64_t format, uint64_t fields) {
    pgo_cursor_take(in, pgo_perf_size_of_fields(format, fields));
}

/* perf puts the id at the same place in the samples of all events. */
static const struct pgo_perf_event *event_of_sample(const struct pgo_perf_header *header,
                                                    struct pgo_cursor body) {
    const struct pgo_perf_event *first = header->events.at;
    if (header->ids.len == 0)
        return first;
    if (!(first->attr.sample_type & PERF_SAMPLE_IDENTIFIER))
        skip_fields(&body, first->attr.sample_type,
                    PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR);
    return pgo_perf_event_with_id(header, pgo_cursor_u64(&body));
}

static void skip_counter_values(struct pgo_cursor *in, uint64_t format) {
    uint64_t count = format & PERF_FORMAT_GROUP ? pgo_cursor_u64(in) : 1;
    skip_fields(in, format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
    pgo_cursor_take_array(in, count,
                          WORD + pgo_perf_size_of_fields(format, PERF_FORMAT_ID | PERF_FORMAT_LOST));
}

static bool is_filtered(uint64_t branch_sample_type) {
    return branch_sample_type & (PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_IN_TX) ||
           (branch_sample_type & SOME_BRANCHES && !(branch_sample_type & PERF_SAMPLE_BRANCH_ANY));
}

/* On failure `in` has failed. */
static void parse_sample(const struct pgo_perf_header *header, const struct perf_event_attr *attr,
                         struct pgo_cursor *in, struct pgo_sample *sample) {
    uint64_t type = attr->sample_type;
    skip_fields(in, type, PERF_SAMPLE_IDENTIFIER);
    if (type & PERF_SAMPLE_IP)
        sample->ip = pgo_cursor_u64(in);
    if (type & PERF_SAMPLE_TID)
        sample->pid = (uint32_t)pgo_cursor_u64(in);
    if (type & PERF_SAMPLE_TIME) {
        uint64_t time = pgo_cursor_u64(in);
        sample->time = header->is_timed ? time : sample->time;
    }
    skip_fields(in, type,
                PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
                    PERF_SAMPLE_PERIOD);
    if (type & PERF_SAMPLE_READ)
        skip_counter_values(in, attr->read_format);
    if (type & PERF_SAMPLE_CALLCHAIN) {
        sample->chain_len = pgo_cursor_u64(in);
        sample->chain = pgo_cursor_take_array(in, sample->chain_len, WORD);
    }
    if (!(type & PERF_SAMPLE_BRANCH_STACK))
        return;
    if (type & PERF_SAMPLE_RAW)
        pgo_cursor_take(in, pgo_cursor_u32(in));
    sample->branch_count = pgo_cursor_u64(in);
    skip_fields(in, attr->branch_sample_type, PERF_SAMPLE_BRANCH_HW_INDEX);
    sample->branches = pgo_cursor_take_array(in, sample->branch_count, sizeof *sample->branches);
    sample->is_filtered = is_filtered(attr->branch_sample_type);
}

/* A marker opens the kernel's frames, and another the user's. A chain of the user's alone needs no copy. */
static void drop_context_markers(const struct pgo_perf_header *header, struct pgo_sample *sample,
                                 pgo_chain *copy) {
    if (sample->chain_len == 0)
        return;
    if (sample->chain[0].address == (uint64_t)PERF_CONTEXT_USER) {
        sample->chain++;
        sample->chain_len--;
        return;
    }
    copy->len = 0;
    size_t i = 0;
    for (; i < sample->chain_len && sample->chain[i].address != CONTEXT_USER_DEFERRED; i++)
        if (sample->chain[i].address < (uint64_t)PERF_CONTEXT_MAX)
            PGO_PUSH(*copy, sample->chain[i]);
    if (i + 1 < sample->chain_len)
        pgo_deferred_chains_append(&header->deferred, sample->chain[i + 1].address, copy);
    sample->chain = copy->at;
    sample->chain_len = copy->len;
}

static unsigned speculation_of(const struct pgo_branch *branch) {
    return branch->flags >> SPECULATION_SHIFT & 3;
}

/* AMD's LBR may also list branches that the processor took on a wrong guess, and that never ran. */
static void drop_wrong_paths(struct pgo_sample *sample, pgo_branches *copy) {
    if (sample->branch_count == 0 || !speculation_of(sample->branches))
        return;
    copy->len = 0;
    for (size_t i = 0; i < sample->branch_count; i++)
        if (speculation_of(&sample->branches[i]) != WRONG_PATH)
            PGO_PUSH(*copy, sample->branches[i]);
    sample->branches = copy->at;
    sample->branch_count = copy->len;
}

struct pgo_error *pgo_perf_read_samples(const struct pgo_perf_header *header, struct pgo_perf_run run,
                                        pgo_sample_visitor *visit, void *context) {
    PGO_LOCAL(pgo_chain, chain);
    PGO_LOCAL(pgo_branches, branches);
    while (pgo_cursor_remaining(&run.records)) {
        struct pgo_perf_record record = pgo_perf_next_record(&run.records);
        if (record.type != PERF_RECORD_SAMPLE)
            continue;
        const struct pgo_perf_event *event = event_of_sample(header, record.body);
        if (!event)
            return pgo_cursor_error(&record.body, "a sample belongs to no event of the recording");
        struct pgo_sample sample = {
            .pid = PGO_ANY_PID,
            .event = event - header->events.at,
            .time = run.time_base + pgo_cursor_position(&record.body),
            .weight = 1,
        };
        parse_sample(header, &event->attr, &record.body, &sample);
        PGO_TRY(pgo_cursor_check(&record.body, "a sample"));
        drop_context_markers(header, &sample, &chain);
        drop_wrong_paths(&sample, &branches);
        sample.is_secondary = event->is_secondary && !sample.branch_count;
        if (pgo_perf_is_of_guest(record.misc))
            sample.pid = PGO_GUEST_PID;
        visit(context, &sample);
    }
    return NULL;
}

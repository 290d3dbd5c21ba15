#include "format/counts.h"

#include "base/cursor.h"
#include "format/codec.h"

#include <zstd.h>

#define MAGIC "PGOCOUNT"

enum { VERSION = 1, COMPRESSION_LEVEL = 6, MAX_BODY_MIB = 256, MAX_BODY_SIZE = MAX_BODY_MIB << 20 };

#define DAMAGE_REMEDY "copy the file again, or make it anew with `pgokit gen -f counts`"

bool pgo_is_counts_file(const struct pgo_file *file) {
    return pgo_has_magic(file, MAGIC);
}

const struct pgo_format pgo_format_counts = {
    .name = "counts", .family = PGO_FAMILY_COUNTS, .recognizes = pgo_is_counts_file};

/* Writing */

/* Stores `value` as its distance from `base`, modulo 2^32, with the sign in the low bit. */
static void put_near(struct pgo_buffer *out, uint32_t value, uint32_t base) {
    uint32_t distance = value - base;
    pgo_buffer_uleb(out, distance << 1 ^ -(distance >> 31));
}

static void put_string(struct pgo_buffer *out, const char *text) {
    pgo_buffer_bytes(out, text, strlen(text) + 1);
}

static void put_passages(struct pgo_buffer *out, pgo_passages passages) {
    pgo_buffer_uleb(out, passages.len);
    struct pgo_passage previous = {0};
    PGO_FOREACH (passage, passages) {
        put_near(out, passage->context, previous.context);
        put_near(out, passage->from, previous.from);
        put_near(out, passage->to, passage->from);
        pgo_buffer_uleb(out, passage->count);
        previous = *passage;
    }
}

static void put_contexts(struct pgo_buffer *out, const struct pgo_contexts *contexts) {
    pgo_buffer_uleb(out, contexts->unwound);
    pgo_buffer_uleb(out, contexts->frameless);
    pgo_buffer_uleb(out, contexts->stacks.len);
    uint32_t previous = 0;
    PGO_FOREACH (stack, contexts->stacks) {
        put_near(out, stack->parent, previous);
        pgo_buffer_uleb(out, stack->label);
        previous = stack->parent;
    }
    put_passages(out, contexts->ranges);
    put_passages(out, contexts->branches);
}

static void put_counts(struct pgo_buffer *out, const struct pgo_counts *counts) {
    pgo_buffer_uleb(out, counts->traces.len);
    uint32_t previous = 0;
    PGO_FOREACH (trace, counts->traces) {
        put_near(out, trace->from, previous);
        put_near(out, trace->to, trace->from);
        put_near(out, trace->next_from, trace->to);
        pgo_buffer_uleb(out, trace->count);
        pgo_buffer_uleb(out, trace->mispredicts);
        previous = trace->from;
    }
    put_string(out, counts->event ?: "");
    pgo_buffer_uleb(out, counts->hits.len);
    previous = 0;
    PGO_FOREACH (hit, counts->hits) {
        put_near(out, hit->offset, previous);
        pgo_buffer_uleb(out, hit->count);
        previous = hit->offset;
    }
    put_contexts(out, &counts->contexts);
}

static void put_ledger(struct pgo_buffer *out, const struct pgo_ledger *ledger) {
    for (int fate = 0; fate < PGO_SAMPLE_FATES; fate++)
        pgo_buffer_uleb(out, ledger->samples[fate]);
    pgo_buffer_uleb(out, ledger->entries.len);
    PGO_FOREACH (entry, ledger->entries) {
        pgo_buffer_bytes(out, &entry->build_id, sizeof entry->build_id);
        put_string(out, entry->path);
        pgo_buffer_uleb(out, entry->samples);
        put_counts(out, &entry->counts);
    }
}

static void compress(const struct pgo_buffer *body, struct pgo_buffer *out) {
    ZSTD_CCtx *context = ZSTD_createCCtx();
    g_assert(context);
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t room = ZSTD_compressBound(body->len);
    size_t size = ZSTD_compress2(context, pgo_buffer_room(out, room), room, body->at, body->len);
    g_assert(!ZSTD_isError(size));
    out->len += size;
    ZSTD_freeCCtx(context);
}

struct pgo_error *pgo_ledger_write(const struct pgo_ledger *ledger, const char *path) {
    PGO_GUARD(pgo_buffer_deinit) struct pgo_buffer body = {0};
    put_ledger(&body, ledger);
    if (body.len > MAX_BODY_SIZE)
        return pgo_error_advise(
            pgo_error_create("%s: the counts would take more than %d MiB", path, MAX_BODY_MIB),
            "keep them in several files, or make them with --no-context");
    PGO_GUARD(pgo_buffer_deinit) struct pgo_buffer bytes = {0};
    pgo_buffer_bytes(&bytes, MAGIC, strlen(MAGIC));
    pgo_buffer_uleb(&bytes, VERSION);
    compress(&body, &bytes);
    PGO_OWNED(pgo_output) *output = NULL;
    PGO_TRY(pgo_output_create(path, &output));
    PGO_TRY(pgo_output_write(output, bytes.at, bytes.len));
    return pgo_output_commit(output);
}

/* Reading. Each record takes some bytes, so the loops end with the input. */

static void require(struct pgo_cursor *in, bool condition) {
    if (!condition)
        pgo_cursor_fail(in);
}

static uint32_t get_u32(struct pgo_cursor *in) {
    uint64_t value = pgo_cursor_uleb(in);
    require(in, value <= UINT32_MAX);
    return value;
}

static uint32_t get_near(struct pgo_cursor *in, uint32_t base) {
    uint32_t distance = get_u32(in);
    return base + (distance >> 1 ^ -(distance & 1));
}

static bool is_place(uint32_t offset) {
    return offset < PGO_OFFSET_LIMIT || offset == PGO_OUTSIDE;
}

static void get_passages(struct pgo_cursor *in, uint32_t stack_count, pgo_passages *passages) {
    struct pgo_passage passage = {0};
    for (uint32_t left = get_u32(in); left && !in->failed; left--) {
        passage.context = get_near(in, passage.context);
        passage.from = get_near(in, passage.from);
        passage.to = get_near(in, passage.from);
        passage.count = pgo_cursor_uleb(in);
        require(in, passage.context <= stack_count && is_place(passage.from) && is_place(passage.to));
        PGO_PUSH(*passages, passage);
    }
}

static void get_contexts(struct pgo_cursor *in, struct pgo_contexts *contexts) {
    contexts->unwound = pgo_cursor_uleb(in);
    contexts->frameless = pgo_cursor_uleb(in);
    PGO_LOCAL_VECTOR(uint16_t, depths);
    PGO_PUSH(depths, 0);
    struct pgo_path stack = {0};
    for (uint32_t left = get_u32(in); left; left--) {
        stack.parent = get_near(in, stack.parent);
        stack.label = get_u32(in);
        require(in, stack.parent < depths.len && depths.at[stack.parent] < PGO_MAX_CONTEXT_CALLS);
        if (in->failed)
            return;
        PGO_PUSH(depths, depths.at[stack.parent] + 1);
        PGO_PUSH(contexts->stacks, stack);
    }
    get_passages(in, contexts->stacks.len, &contexts->ranges);
    get_passages(in, contexts->stacks.len, &contexts->branches);
}

static void get_counts(struct pgo_cursor *in, struct pgo_counts *counts) {
    struct pgo_trace trace = {0};
    for (uint32_t left = get_u32(in); left && !in->failed; left--) {
        trace.from = get_near(in, trace.from);
        trace.to = get_near(in, trace.from);
        trace.next_from = get_near(in, trace.to);
        trace.count = pgo_cursor_uleb(in);
        trace.mispredicts = pgo_cursor_uleb(in);
        require(in, is_place(trace.to) && is_place(trace.next_from));
        PGO_PUSH(counts->traces, trace);
    }
    pgo_counts_name_event(counts, pgo_cursor_string(in, NULL));
    struct pgo_hit hit = {0};
    for (uint32_t left = get_u32(in); left && !in->failed; left--) {
        hit.offset = get_near(in, hit.offset);
        hit.count = pgo_cursor_uleb(in);
        require(in, hit.offset < PGO_OFFSET_LIMIT);
        PGO_PUSH(counts->hits, hit);
    }
    get_contexts(in, &counts->contexts);
}

static void get_entry(struct pgo_cursor *in, struct pgo_ledger *ledger) {
    const void *build_id = pgo_cursor_take(in, sizeof(struct pgo_build_id));
    const char *path = pgo_cursor_string(in, NULL);
    if (in->failed)
        return;
    struct pgo_ledger_entry entry = {g_strdup(path), pgo_build_id_of(build_id, sizeof(struct pgo_build_id)),
                                     .samples = pgo_cursor_uleb(in)};
    get_counts(in, &entry.counts);
    require(in, ledger->entries.len == 0 ||
                    pgo_ledger_entry_compare(&ledger->entries.at[ledger->entries.len - 1], &entry) < 0);
    PGO_PUSH(ledger->entries, entry);
}

static struct pgo_error *get_ledger(const char *path, const struct pgo_buffer *body,
                                    struct pgo_ledger *ledger) {
    g_autofree char *label = g_strconcat(path, ", unpacked", NULL);
    const struct pgo_origin origin = {(const uint8_t *)body->at, label, DAMAGE_REMEDY};
    struct pgo_cursor in = pgo_cursor_over(&origin, body->len);
    for (int fate = 0; fate < PGO_SAMPLE_FATES; fate++)
        ledger->samples[fate] = pgo_cursor_uleb(&in);
    for (uint32_t left = get_u32(&in); left && !in.failed; left--)
        get_entry(&in, ledger);
    require(&in, pgo_cursor_remaining(&in) == 0);
    PGO_TRY(pgo_cursor_check(&in, "a record"));
    pgo_ledger_normalize(ledger);
    return NULL;
}

static struct pgo_error *decompress(struct pgo_cursor *in, struct pgo_buffer *body) {
    size_t packed_size = ZSTD_findFrameCompressedSize(in->at, pgo_cursor_remaining(in));
    unsigned long long size = ZSTD_getFrameContentSize(in->at, pgo_cursor_remaining(in));
    if (ZSTD_isError(packed_size) || size >= ZSTD_CONTENTSIZE_ERROR)
        return pgo_cursor_error(in, "the counts are cut short or damaged");
    if (size > MAX_BODY_SIZE)
        return pgo_cursor_error(in, "the counts would unpack to more than %d MiB", MAX_BODY_MIB);
    body->len = ZSTD_decompress(pgo_buffer_room(body, size), size, in->at, packed_size);
    if (body->len != size)
        return pgo_cursor_error(in, "the counts are damaged");
    pgo_cursor_take(in, packed_size);
    if (pgo_cursor_remaining(in))
        return pgo_error_advise(pgo_cursor_error(in, "more follows the counts"),
                                "join counts files with `pgokit merge`, not with `cat`");
    return NULL;
}

struct pgo_error *pgo_ledger_read(const struct pgo_file *file, struct pgo_ledger *ledger) {
    if (!pgo_is_counts_file(file))
        return pgo_error_advise(pgo_error_create("%s: not a counts file", file->path),
                                "make one with `pgokit gen -f counts`");
    const struct pgo_origin origin = {file->bytes, file->path, DAMAGE_REMEDY};
    struct pgo_cursor in = pgo_cursor_over(&origin, file->size);
    pgo_cursor_take(&in, strlen(MAGIC));
    uint32_t version = get_u32(&in);
    PGO_TRY(pgo_cursor_check(&in, "the header"));
    if (version != VERSION)
        return pgo_error_advise(pgo_error_create("%s: counts of version %u, but this pgokit reads version %d",
                                                 file->path, version, VERSION),
                                "use the pgokit that wrote the file, or a newer one");
    PGO_GUARD(pgo_buffer_deinit) struct pgo_buffer body = {0};
    PGO_TRY(decompress(&in, &body));
    return get_ledger(file->path, &body, ledger);
}

#include "perf/unpack.h"

#include "base/vector.h"
#include "perf/reader.h"
#include "perf/records.h"

#include <zstd.h>

/* A block is still in the processor's cache when its samples are read. */
enum { BLOCK_SIZE = PGO_CHUNK_SIZE / 8, STEP_SIZE = BLOCK_SIZE / 4 };

struct waiting {
    uint32_t index;
    struct pgo_unpacked block;
};

struct pgo_unpacker {
    const struct pgo_file *file;
    struct pgo_cursor all;
    GMutex lock; /* over all that follows */
    struct pgo_cursor rest;
    ZSTD_DStream *stream;
    ZSTD_inBuffer piece;
    bool has_output;        /* the stream may hold some back, though `piece` is used up */
    struct pgo_buffer torn; /* the start of a record that the last block had no room for */
    uint32_t next_index;
    uint64_t next_position;
    PGO_VECTOR(struct waiting) waiting; /* blocks that were passed on the way to a later one */
};

struct pgo_unpacker *pgo_unpacker_create(const struct pgo_file *file, struct pgo_cursor records) {
    struct pgo_unpacker *unpacker = g_new(struct pgo_unpacker, 1);
    *unpacker = (struct pgo_unpacker){.file = file, .all = records, .rest = records};
    g_mutex_init(&unpacker->lock);
    return unpacker;
}

static void rewind_stream(struct pgo_unpacker *unpacker) {
    g_clear_pointer(&unpacker->stream, ZSTD_freeDStream);
    PGO_FOREACH (waiting, unpacker->waiting)
        pgo_buffer_deinit(&waiting->block.records);
    PGO_FREE(unpacker->waiting);
    unpacker->rest = unpacker->all;
    unpacker->piece = (ZSTD_inBuffer){0};
    unpacker->has_output = false;
    unpacker->torn.len = unpacker->next_position = unpacker->next_index = 0;
}

void pgo_unpacker_destroy(struct pgo_unpacker *unpacker) {
    if (!unpacker)
        return;
    rewind_stream(unpacker);
    pgo_buffer_deinit(&unpacker->torn);
    g_mutex_clear(&unpacker->lock);
    g_free(unpacker);
}

static bool is_within_piece(const struct pgo_unpacker *unpacker) {
    return unpacker->has_output || unpacker->piece.pos < unpacker->piece.size;
}

static bool is_at_end(const struct pgo_unpacker *unpacker) {
    return !is_within_piece(unpacker) && !pgo_cursor_remaining(&unpacker->rest);
}

/* Appends to `out`, and moves `*whole` past the records that this completes. */
static struct pgo_error *inflate(struct pgo_unpacker *unpacker, struct pgo_buffer *out, size_t *whole) {
    unpacker->stream = unpacker->stream ?: ZSTD_createDStream();
    ZSTD_outBuffer room = {pgo_buffer_room(out, STEP_SIZE), STEP_SIZE, 0};
    size_t status = ZSTD_decompressStream(unpacker->stream, &room, &unpacker->piece);
    if (ZSTD_isError(status))
        return pgo_cursor_error(&unpacker->rest, "the compressed record that ends here is damaged: %s",
                                ZSTD_getErrorName(status));
    out->len += room.pos;
    unpacker->has_output = room.pos == room.size;

    for (struct perf_event_header header; out->len - *whole >= sizeof header; *whole += header.size) {
        memcpy(&header, out->at + *whole, sizeof header);
        if (header.size < sizeof header)
            return pgo_cursor_error(&unpacker->rest, "the compressed record that ends here is damaged");
        if (header.size > out->len - *whole)
            break;
    }
    return NULL;
}

/* Starts on the next piece. A record that is not compressed goes into `out` as it is, ahead of any torn one.
 */
static struct pgo_error *advance(struct pgo_unpacker *unpacker, struct pgo_buffer *out, size_t *whole) {
    const uint8_t *start = unpacker->rest.at;
    struct pgo_perf_record record = pgo_perf_next_record(&unpacker->rest);
    if (record.type == PGO_RECORD_COMPRESSED_PADDED)
        record.body = pgo_cursor_slice(&record.body, pgo_cursor_u64(&record.body));
    if (pgo_perf_record_is_compressed(record.type)) {
        unpacker->piece = (ZSTD_inBuffer){record.body.at, pgo_cursor_remaining(&record.body), 0};
        return pgo_cursor_check(&record.body, "a compressed record");
    }
    size_t size = unpacker->rest.at - start;
    pgo_buffer_room(out, size);
    memmove(out->at + *whole + size, out->at + *whole, out->len - *whole);
    memcpy(out->at + *whole, start, size);
    out->len += size;
    *whole += size;
    return NULL;
}

static struct pgo_error *unpack_block(struct pgo_unpacker *unpacker, struct pgo_unpacked *block) {
    struct pgo_buffer *out = &block->records;
    size_t start = pgo_cursor_position(&unpacker->rest), whole = 0;
    pgo_buffer_room(out, BLOCK_SIZE + 2 * STEP_SIZE);
    pgo_buffer_bytes(out, unpacker->torn.at, unpacker->torn.len);
    while (whole < BLOCK_SIZE && !is_at_end(unpacker))
        PGO_TRY(is_within_piece(unpacker) ? inflate(unpacker, out, &whole) : advance(unpacker, out, &whole));
    unpacker->torn.len = 0;
    pgo_buffer_bytes(&unpacker->torn, out->at + whole, out->len - whole);
    out->len = whole;

    block->file_position = pgo_cursor_position(&unpacker->rest);
    block->position = unpacker->next_position;
    unpacker->next_position += whole;
    unpacker->next_index++;
    pgo_file_evict(unpacker->file, start, pgo_cursor_position(&unpacker->rest) - start);
    if (is_at_end(unpacker))
        g_clear_pointer(&unpacker->stream, ZSTD_freeDStream);
    return NULL;
}

struct pgo_error *pgo_unpacker_take(struct pgo_unpacker *unpacker, uint32_t index, struct pgo_unpacked *ret) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) turn = g_mutex_locker_new(&unpacker->lock);
    *ret = (struct pgo_unpacked){0};
    PGO_FOREACH (waiting, unpacker->waiting) {
        if (waiting->index == index) {
            *ret = waiting->block;
            *waiting = unpacker->waiting.at[--unpacker->waiting.len];
            return NULL;
        }
    }
    if (index < unpacker->next_index)
        rewind_stream(unpacker);
    while (unpacker->next_index < index) {
        PGO_PUSH(unpacker->waiting, (struct waiting){.index = unpacker->next_index});
        PGO_TRY(unpack_block(unpacker, &unpacker->waiting.at[unpacker->waiting.len - 1].block));
    }
    return unpack_block(unpacker, ret);
}

/* Plain binary: a summary, the name table, and functions up to the end of the file. */
#include "format/llvm_decode.h"
#include "format/llvm_encode.h"

#include <inttypes.h>

struct binary {
    struct pgo_llvm_decoder decoder;
    const struct pgo_origin *origin;
};

static bool is_binary(const struct pgo_file *file) {
    return pgo_llvm_has_magic(file, PGO_LLVM_BINARY_MAGIC);
}

static struct pgo_error *open_binary(struct pgo_reader *reader,
                                     G_GNUC_UNUSED const struct pgo_parallel *parallel) {
    struct pgo_cursor in;
    PGO_TRY(pgo_llvm_start(reader, &in));
    struct binary *binary = reader->state = PGO_ARENA_NEW(&reader->arena, struct binary);
    *binary = (struct binary){.decoder.names = reader->names, .origin = in.origin};
    PGO_TRY(pgo_llvm_read_summary(&in, &reader->contents));
    uint64_t function_count = reader->contents.summary.functions;
    PGO_TRY(pgo_llvm_read_names(&binary->decoder, &in, 0, &reader->arena));
    PGO_TRY(pgo_llvm_skim_functions(&binary->decoder, in, 0, &reader->contents.entries));

    /* Nothing else shows that a file was cut between two functions. */
    in.at = in.end;
    if (reader->contents.entries.len < function_count)
        return pgo_cursor_error(&in, "the file is cut short after %" PRIu32 " of its %" PRIu64 " functions",
                                reader->contents.entries.len, function_count);
    return NULL;
}

static struct pgo_error *read_binary(const struct pgo_reader *reader, const struct pgo_entry *entry,
                                     struct pgo_arena *arena, struct pgo_samples *samples) {
    const struct binary *binary = reader->state;
    return pgo_llvm_read_function(&binary->decoder, binary->origin, entry, arena, samples);
}

static struct pgo_error *write_binary(struct pgo_writer *writer) {
    PGO_GUARD(pgo_llvm_encoder_deinit) struct pgo_llvm_encoder encoder;
    pgo_llvm_encoder_init(&encoder, writer);
    PGO_GUARD(pgo_buffer_deinit) struct pgo_buffer header = {0};
    pgo_llvm_put_magic(&header, PGO_LLVM_BINARY_MAGIC);
    pgo_llvm_put_summary(writer, &header);
    pgo_buffer_uleb(&header, writer->inventory.names.len);
    pgo_llvm_put_strings(writer->inventory.names, &header);
    PGO_TRY(pgo_writer_put(writer, &header));
    encoder.current = encoder.entries;
    return pgo_writer_encode(writer, writer->functions.len, pgo_llvm_put_function, &encoder, NULL);
}

const struct pgo_format pgo_format_llvm_binary = {
    .name = "llvm-binary",
    .recognizes = is_binary,
    .open = open_binary,
    .read = read_binary,
    .list_names = pgo_llvm_list_names,
    .write = write_binary,
};

/* Undoes `perf record -z`, a block of whole records at a time.
 *
 * The compressed records of a file are pieces of one zstd stream, cut without regard to the records inside,
 * so they can only be read in order. Threads take turns at that, and each then works on its own block. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/file.h"

struct pgo_unpacker;

struct pgo_unpacked {
    struct pgo_buffer records; /* empty past the last block */
    uint64_t position;         /* of the first, among all that are unpacked */
    size_t file_position;      /* how far the file has been read for them */
};

/* `records` are whole, and part of `file`, which is borrowed. */
struct pgo_unpacker *pgo_unpacker_create(const struct pgo_file *file, struct pgo_cursor records);
void pgo_unpacker_destroy(struct pgo_unpacker *unpacker);

/* Any order works, but one that is far from ascending is slow. The caller frees `ret->records`. */
struct pgo_error *pgo_unpacker_take(struct pgo_unpacker *unpacker, uint32_t index, struct pgo_unpacked *ret);

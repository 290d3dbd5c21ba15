/* Counts files. The frame's checksum would stop every change, so an input without the magic number is taken
 * for what the frame holds. */
#include "format/counts.h"
#include "support/fuzz.h"

#include <zstd.h>

static const char HEADER[] = "PGOCOUNT\1";

static const char *as_file(const uint8_t *bytes, size_t size) {
    if (pgo_is_counts_file(&(struct pgo_file){.bytes = bytes, .size = size}))
        return fuzz_file("input", bytes, size);
    size_t room = ZSTD_compressBound(size);
    g_autofree char *file = g_malloc(sizeof HEADER + room);
    char *frame = stpcpy(file, HEADER);
    return fuzz_file("input", file, frame - file + ZSTD_compress(frame, room, bytes, size, 1));
}

static struct pgo_error *read_counts(const char *path, struct pgo_ledger *ledger) {
    PGO_GUARD(pgo_file_deinit) struct pgo_file file = {0};
    fuzz_require(pgo_file_init(&file, path));
    return pgo_ledger_read(&file, ledger);
}

static GBytes *write_counts(const struct pgo_ledger *ledger) {
    fuzz_require(pgo_ledger_write(ledger, fuzz_path("written")));
    char *bytes;
    size_t size;
    g_assert_true(g_file_get_contents(fuzz_path("written"), &bytes, &size, NULL));
    return g_bytes_new_take(bytes, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    PGO_GUARD(pgo_ledger_deinit) struct pgo_ledger ledger = {0};
    if (!fuzz_succeeds(read_counts(as_file(bytes, size), &ledger)))
        return 0;

    /* One term with a weight of 3 is the same as a term, and one of 2 that went through a file. */
    PGO_GUARD(pgo_ledger_deinit) struct pgo_ledger thrice = {0};
    pgo_ledger_add(&thrice, &ledger, 3);
    pgo_ledger_normalize(&thrice);
    PGO_GUARD(pgo_ledger_deinit) struct pgo_ledger sum = {0};
    g_bytes_unref(write_counts(&ledger));
    fuzz_require(read_counts(fuzz_path("written"), &sum));
    pgo_ledger_add(&sum, &ledger, 2);
    pgo_ledger_normalize(&sum);
    g_autoptr(GBytes) expected = write_counts(&thrice);
    g_autoptr(GBytes) found = write_counts(&sum);
    g_assert_true(g_bytes_equal(expected, found));
    return 0;
}

/* The entry of address counts in the table of formats. */
#include "base/text.h"
#include "format/codec.h"

static bool is_counts(const struct pgo_file *file) {
    struct pgo_text start = {(const char *)file->bytes, (const char *)file->bytes + file->size};
    return pgo_text_skip(&start, "PGOCOUNT");
}

const struct pgo_format pgo_format_counts = {
    .name = "counts", .family = PGO_FAMILY_COUNTS, .recognizes = is_counts};

#include "format/bolt_fdata.h"

static void put_place(struct pgo_buffer *out, int first_kind, struct pgo_bolt_place place) {
    char *at = pgo_buffer_room(out, 2 * (size_t)place.name->len + sizeof "1  ");
    *at++ = (char)('0' + first_kind + (place.is_symbol ? PGO_FDATA_SYMBOL : PGO_FDATA_NO_SYMBOL));
    *at++ = ' ';
    size_t plain = strcspn(place.name->text, " \\");
    at = pgo_put_bytes(at, place.name->text, plain);
    for (const char *next = place.name->text + plain; next < place.name->text + place.name->len; next++) {
        if (*next == ' ' || *next == '\\')
            *at++ = '\\';
        *at++ = *next;
    }
    *at = ' ';
    pgo_buffer_end_at(out, at + 1);
    pgo_buffer_hex(out, place.offset, "0123456789abcdef");
    pgo_buffer_string(out, " ");
}

static void put_count(struct pgo_buffer *out, uint64_t count, const char *then) {
    pgo_buffer_decimal(out, MIN(count, pgo_bolt_max_count(PGO_BOLT_FDATA)));
    pgo_buffer_string(out, then);
}

static struct pgo_bolt_place within(const struct pgo_bolt_function *function, uint64_t offset) {
    return (struct pgo_bolt_place){function->name, offset, function->is_symbol};
}

/* llvm-bolt reads the two lines only in this order, though perf2bolt and merge-fdata have the other. */
static void put_header(struct pgo_buffer *out, const struct pgo_bolt_header *header) {
    if (!header->has_branches) {
        pgo_buffer_string(out, header->events ? "no_lbr " : "no_lbr");
        pgo_buffer_string(out, header->events ?: "");
        pgo_buffer_string(out, "\n");
    }
    if (header->is_translated)
        pgo_buffer_string(out, "boltedcollection\n");
}

static void put_code_records(struct pgo_buffer *out, const struct pgo_bolt_function *function) {
    PGO_FOREACH (branch, function->branches) {
        put_place(out, 0, within(function, branch->from));
        put_place(out, 0, branch->to);
        put_count(out, branch->mispredicts, " ");
        put_count(out, branch->count, "\n");
    }
    PGO_FOREACH (sample, function->samples) {
        put_place(out, 0, within(function, sample->offset));
        put_count(out, sample->count, "\n");
    }
}

static void put_accesses(struct pgo_buffer *out, const struct pgo_bolt_function *function) {
    PGO_FOREACH (access, function->accesses) {
        put_place(out, PGO_FDATA_ACCESS, within(function, access->from));
        put_place(out, PGO_FDATA_ACCESS, access->to);
        put_count(out, access->count, "\n");
    }
}

const struct pgo_bolt_encoder pgo_fdata_encoder = {put_header, {put_code_records, put_accesses}, NULL};

/* Writes BOLT's YAML in BOLT's own layout, so that the two can be compared line by line. Each value is
 * preceded by all that leads up to it, the end of the last line included. */
#include "format/bolt_codec.h"
#include "format/yaml.h"

static void put_decimal(struct pgo_buffer *out, const char *lead, uint64_t value) {
    pgo_buffer_string(out, lead);
    pgo_buffer_decimal(out, value);
}

static void put_unless_zero(struct pgo_buffer *out, const char *lead, uint64_t value) {
    if (value)
        put_decimal(out, lead, value);
}

static void put_hex(struct pgo_buffer *out, const char *lead, uint64_t value) {
    pgo_buffer_string(out, lead);
    pgo_buffer_string(out, "0x");
    pgo_buffer_hex(out, value, "0123456789ABCDEF");
}

static void put_string(struct pgo_buffer *out, const char *lead, const char *text) {
    pgo_buffer_string(out, lead);
    pgo_yaml_put_string(out, text ?: "");
}

static void put_verbatim(struct pgo_buffer *out, const char *lead, const char *yaml) {
    if (!yaml)
        return;
    pgo_buffer_string(out, lead);
    pgo_buffer_string(out, yaml);
}

static void put_header(struct pgo_buffer *out, const struct pgo_bolt_header *header) {
    put_decimal(out, "---\nheader:\n  profile-version: ", 1);
    put_string(out, "\n  binary-name:     ", header->binary_name);
    put_string(out, "\n  binary-build-id: ", header->build_id);
    put_verbatim(out, "\n  profile-flags:   [ ", header->has_branches ? "lbr" : "sample");
    pgo_buffer_string(out, header->has_memory_events ? ", memevent ]" : " ]");
    put_string(out, "\n  profile-origin:  ", header->origin);
    put_string(out, "\n  profile-events:  ", header->events);
    put_verbatim(out, "\n  dfs-order:       ", header->is_dfs_order ? "true" : "false");
    put_verbatim(out, "\n  hash-func:       ", header->uses_std_hash ? "std-hash" : "xxh3");
    pgo_buffer_string(out, "\nfunctions:");
}

static void put_counts(struct pgo_buffer *out, uint64_t count, uint64_t mispredicts) {
    put_decimal(out, ", cnt: ", count);
    put_unless_zero(out, ", mis: ", mispredicts);
}

static void put_block(struct pgo_buffer *out, const struct pgo_bolt_block *block) {
    put_decimal(out, "\n      - bid:             ", block->index);
    put_decimal(out, "\n        insns:           ", block->instruction_count);
    if (block->hash)
        put_hex(out, "\n        hash:            ", block->hash);
    put_unless_zero(out, "\n        exec:            ", block->executions);
    put_unless_zero(out, "\n        events:          ", block->events);
    for (uint32_t i = 0; i < block->calls.len; i++) {
        const struct pgo_bolt_call *call = &block->calls.at[i];
        put_hex(out, i ? ", { off: " : "\n        calls:           [ { off: ", call->offset);
        put_decimal(out, ", fid: ", call->callee_id);
        put_unless_zero(out, ", disc: ", call->entry);
        put_counts(out, call->count, call->mispredicts);
        put_unless_zero(out, ", pp: ", call->probe.index);
        put_unless_zero(out, ", ppn: ", call->probe.node);
        put_verbatim(out, ", ind: ", call->probe.is_indirect ? "true" : NULL);
        pgo_buffer_string(out, i + 1 < block->calls.len ? " }" : " } ]");
    }
    for (uint32_t i = 0; i < block->successors.len; i++) {
        const struct pgo_bolt_edge *edge = &block->successors.at[i];
        put_decimal(out, i ? ", { bid: " : "\n        succ:            [ { bid: ", edge->to);
        put_counts(out, edge->count, edge->mispredicts);
        pgo_buffer_string(out, i + 1 < block->successors.len ? " }" : " } ]");
    }
    put_verbatim(out, "\n        probes:          ", block->probes);
}

static void put_function(struct pgo_buffer *out, const struct pgo_bolt_function *function) {
    put_string(out, "\n  - name:            ", function->name->text);
    put_decimal(out, "\n    fid:             ", function->id);
    put_hex(out, "\n    hash:            ", function->hash);
    put_decimal(out, "\n    exec:            ", function->executions);
    put_unless_zero(out, "\n    extern:          ", function->external_entries);
    put_decimal(out, "\n    nblocks:         ", function->block_count);
    if (function->blocks.len)
        pgo_buffer_string(out, "\n    blocks:");
    PGO_FOREACH (block, function->blocks)
        put_block(out, block);
    put_verbatim(out, "\n    inline_tree:     ", function->inline_tree);
}

static void put_end(struct pgo_buffer *out, const struct pgo_bolt_header *header) {
    put_verbatim(out, "\npseudo_probe_desc: ", header->probe_table);
    pgo_buffer_string(out, "\n...\n");
}

const struct pgo_bolt_encoder pgo_bolt_yaml_encoder = {put_header, {put_function}, put_end};

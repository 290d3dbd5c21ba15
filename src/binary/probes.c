#include "binary/probes.h"

#include "base/cursor.h"
#include "profile/samples.h"
#include "profile/suffix.h"

#include <inttypes.h>

/* The byte that follows a probe's index. */
enum { KIND_MASK = 0x0f, IS_SENTINEL = 0x20, HAS_DISCRIMINATOR = 0x40, ADDRESS_IS_DELTA = 0x80 };

struct descriptor {
    uint64_t guid, checksum;
    const char *text;
    size_t len;
    const struct pgo_name *name; /* interned on first use */
    bool is_chosen;
};

/* Where the probes of a function, or of a part of one, count their addresses from. */
struct base {
    uint64_t guid; /* of the symbol's name */
    uint64_t vaddr;
    uint32_t serial;
    bool is_taken;
};

/* A record being read. Its scope is made for the listing of its first probe, and again if that changes. */
struct record {
    struct record *caller;
    uint64_t guid;
    uint32_t call_index;
    unsigned depth;
    const struct pgo_listing *listing;
    const struct pgo_scope *scope;
};

struct reader {
    const struct pgo_code *code;
    struct pgo_arena *arena;
    pgo_probe_scopes *scopes;
    struct pgo_cursor in;
    PGO_VECTOR(struct descriptor) descriptors;
    GHashTable *descriptor_of_guid;
    PGO_VECTOR(struct base) bases; /* sorted */
    uint64_t function;             /* the GUID of the outermost record */
    bool is_chosen;                /* that function is */
    uint64_t vaddr;                /* of the last probe */
    enum { AT_OWN_SYMBOL, KNOWN, UNKNOWN } vaddr_state;
    bool has_absolute_addresses;         /* as LLVM wrote them before version 16 */
    struct pgo_listing *listing;         /* of the last probe */
    PGO_VECTOR(struct pgo_probe) probes; /* its latest, which it does not have yet */
};

static struct pgo_error *read_descriptors(struct reader *reader, struct pgo_cursor in) {
    while (pgo_cursor_remaining(&in)) {
        struct descriptor descriptor = {0};
        descriptor.guid = pgo_cursor_u64(&in);
        descriptor.checksum = pgo_cursor_u64(&in);
        descriptor.len = pgo_cursor_uleb(&in);
        descriptor.text = pgo_cursor_take(&in, descriptor.len);
        if (descriptor.len == 0)
            pgo_cursor_fail(&in);
        PGO_PUSH(reader->descriptors, descriptor);
    }
    PGO_FOREACH (descriptor, reader->descriptors)
        if (!g_hash_table_contains(reader->descriptor_of_guid, &descriptor->guid))
            g_hash_table_add(reader->descriptor_of_guid, descriptor);
    return pgo_cursor_check(&in, "a function's descriptor");
}

static int by_guid(const void *left, const void *right) {
    const struct base *a = left, *b = right;
    return PGO_COMPARE(a->guid, b->guid) ?: PGO_COMPARE(a->serial, b->serial);
}

static const struct pgo_name *name_of(const struct reader *reader, struct descriptor *descriptor) {
    if (!descriptor->name)
        descriptor->name = pgo_names_intern(reader->code->binary->names, descriptor->text, descriptor->len);
    return descriptor->name;
}

static void choose(struct reader *reader, struct pgo_listing *listing, uint64_t guid) {
    struct descriptor *descriptor = g_hash_table_lookup(reader->descriptor_of_guid, &guid);
    if (!descriptor)
        return;
    descriptor->is_chosen = true;
    listing->probe_name = listing->probe_name ?: name_of(reader, descriptor);
}

/* Only the names of chosen code are hashed. A function may go by its name in the DWARF or by its symbol's. */
static void list_chosen(struct reader *reader) {
    const struct pgo_binary *binary = reader->code->binary;
    PGO_FOREACH (symbol, binary->elf.symbols) {
        const struct pgo_extent *extent = pgo_binary_extent_at(binary, symbol->vaddr);
        struct pgo_listing *listing = extent ? pgo_code_listing(reader->code, extent) : NULL;
        if (!listing || listing->instructions.len == 0)
            continue;
        uint64_t guid = pgo_name_guid(extent->function);
        choose(reader, listing, guid);
        if (strcmp(symbol->name, extent->function->text) != 0) {
            size_t len = strlen(symbol->name);
            choose(reader, listing, pgo_guid(symbol->name, pgo_parent_name_len(symbol->name, len)));
            guid = pgo_guid(symbol->name, len);
        }
        PGO_PUSH(reader->bases,
                 (struct base){.guid = guid, .vaddr = symbol->vaddr, .serial = symbol->serial});
    }
    PGO_SORT(reader->bases, by_guid);
}

/* Static functions of one name have their symbols, like their own records, in the order of the link. */
static void start_at_symbol(struct reader *reader, uint64_t guid, bool is_own_record) {
    uint32_t i =
        PGO_PARTITION_POINT(base, reader->bases, base->guid < guid || (base->guid == guid && base->is_taken));
    if (i > 0 && (i == reader->bases.len || reader->bases.at[i].guid != guid))
        i--;
    bool found = i < reader->bases.len && reader->bases.at[i].guid == guid;
    reader->vaddr_state = found ? KNOWN : UNKNOWN;
    if (found) {
        reader->bases.at[i].is_taken |= is_own_record;
        reader->vaddr = reader->bases.at[i].vaddr;
    }
}

static void read_address(struct reader *reader, uint8_t flags) {
    if (flags & ADDRESS_IS_DELTA) {
        if (reader->vaddr_state == AT_OWN_SYMBOL)
            start_at_symbol(reader, reader->function, true);
        reader->vaddr += pgo_cursor_sleb(&reader->in);
    } else if (flags & IS_SENTINEL) {
        start_at_symbol(reader, pgo_cursor_u64(&reader->in), false);
    } else {
        reader->vaddr = pgo_cursor_u64(&reader->in);
        reader->vaddr_state = KNOWN;
        reader->has_absolute_addresses = true;
    }
}

static struct pgo_error *make_scope(struct reader *reader, struct record *record) {
    if (record->listing == reader->listing)
        return NULL;
    struct descriptor *descriptor = g_hash_table_lookup(reader->descriptor_of_guid, &record->guid);
    if (!descriptor)
        return pgo_error_advise(
            pgo_cursor_error(&reader->in, "function %" PRIu64 " has probes but no descriptor", record->guid),
            "rustc's probes are like that: use a line profile, with --ignore-probes; for Clang's, build the "
            "file again");

    struct pgo_scope *scope = PGO_ARENA_NEW(reader->arena, struct pgo_scope);
    /* Index 0 is a call that had no probe. The callee then stands as a function of its own. */
    if (record->caller) {
        PGO_TRY(make_scope(reader, record->caller));
        scope->host = record->caller->scope;
        scope->caller = record->call_index ? scope->host : NULL;
        scope->call_line = record->call_index;
    }
    scope->name = name_of(reader, descriptor);
    scope->checksum = descriptor->checksum;
    PGO_PUSH(*reader->scopes, (struct pgo_probe_scope){scope, reader->listing});
    record->scope = scope;
    record->listing = reader->listing;
    return NULL;
}

/* Most listings get all of their probes at once, and then take no more room than those need. */
static void hand_probes_over(struct reader *reader) {
    if (reader->probes.len == 0)
        return;
    __auto_type probes = &reader->listing->probes;
    PGO_RESERVE_IN(reader->arena, *probes, (size_t)probes->len + reader->probes.len);
    memcpy(probes->at + probes->len, reader->probes.at, reader->probes.len * sizeof *probes->at);
    probes->len += reader->probes.len;
    reader->probes.len = 0;
}

/* Sets `reader->listing`. False if the last address is not that of a chosen instruction. */
static bool find_instruction(struct reader *reader, uint32_t *ret) {
    const struct pgo_extent *extent = reader->listing ? reader->listing->extent : NULL;
    if (!extent || reader->vaddr < extent->start || reader->vaddr >= extent->end) {
        extent = pgo_binary_extent_at(reader->code->binary, reader->vaddr);
        if (!extent)
            return false;
        hand_probes_over(reader);
        reader->listing = pgo_code_listing(reader->code, extent);
    }
    return pgo_listing_find(reader->listing, reader->vaddr, ret);
}

static struct pgo_error *read_probe(struct reader *reader, struct record *record) {
    struct pgo_probe probe = {.index = pgo_cursor_uleb(&reader->in)};
    uint8_t flags = pgo_cursor_u8(&reader->in);
    read_address(reader, flags);
    probe.discriminator = flags & HAS_DISCRIMINATOR ? pgo_cursor_uleb(&reader->in) : 0;
    probe.is_call = flags & KIND_MASK;
    PGO_TRY(pgo_cursor_check(&reader->in, "a probe"));
    if (flags & IS_SENTINEL || !reader->is_chosen || reader->vaddr_state != KNOWN ||
        !find_instruction(reader, &probe.instruction))
        return NULL;
    PGO_TRY(make_scope(reader, record));
    probe.scope = record->scope;
    reader->listing->unreadable_probes += !pgo_probe_is_readable(&probe);
    PGO_PUSH(reader->probes, probe);
    return NULL;
}

/* Probes that lost their call site when they were inlined have an outermost record in their host's code.
 * Like llvm-profgen, we count them only if their own function has samples too. */
static void start_function(struct reader *reader, uint64_t guid) {
    const struct descriptor *descriptor = g_hash_table_lookup(reader->descriptor_of_guid, &guid);
    reader->function = guid;
    reader->is_chosen = descriptor && descriptor->is_chosen;
    if (!reader->has_absolute_addresses)
        reader->vaddr_state = AT_OWN_SYMBOL;
}

static struct pgo_error *read_record(struct reader *reader, struct record *caller) {
    struct pgo_cursor *in = &reader->in;
    struct record record = {.caller = caller, .depth = caller ? caller->depth + 1 : 0};
    if (record.depth >= PGO_MAX_INLINE_DEPTH)
        return pgo_cursor_error(in, "calls are inlined more than %d deep", PGO_MAX_INLINE_DEPTH);
    record.call_index = caller ? pgo_cursor_uleb(in) : 0;
    record.guid = pgo_cursor_u64(in);
    uint64_t probe_count = pgo_cursor_uleb(in);
    uint64_t inlinee_count = pgo_cursor_uleb(in);
    PGO_TRY(pgo_cursor_check(in, "a function's record"));
    if (!caller)
        start_function(reader, record.guid);
    while (probe_count--)
        PGO_TRY(read_probe(reader, &record));
    while (inlinee_count--)
        PGO_TRY(read_record(reader, &record));
    return NULL;
}

static struct pgo_error *read_sections(struct reader *reader) {
    const struct pgo_elf *elf = pgo_binary_probe_file(reader->code->binary);
    const struct pgo_elf_section *descriptors = pgo_elf_section(elf, ".pseudo_probe_desc");
    const struct pgo_elf_section *probes = pgo_elf_section(elf, ".pseudo_probe");
    const struct pgo_origin origin = {elf->file.bytes, elf->file.path, PGO_DAMAGED_BINARY_REMEDY};
    struct pgo_cursor file = pgo_cursor_over(&origin, elf->file.size);
    PGO_TRY(
        read_descriptors(reader, pgo_cursor_window(file, descriptors->bytes - file.at, descriptors->size)));
    list_chosen(reader);
    reader->in = pgo_cursor_window(file, probes->bytes - file.at, probes->size);
    while (pgo_cursor_remaining(&reader->in))
        PGO_TRY(read_record(reader, NULL));
    hand_probes_over(reader);
    return NULL;
}

struct pgo_error *pgo_probes_read(const struct pgo_code *code, struct pgo_arena *arena,
                                  pgo_probe_scopes *ret) {
    struct reader reader = {code, arena, ret,
                            .descriptor_of_guid = g_hash_table_new(g_int64_hash, g_int64_equal)};
    struct pgo_error *error = read_sections(&reader);
    g_hash_table_unref(reader.descriptor_of_guid);
    PGO_FREE(reader.descriptors);
    PGO_FREE(reader.bases);
    PGO_FREE(reader.probes);
    return error;
}

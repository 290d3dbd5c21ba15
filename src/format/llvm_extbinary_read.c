/* Extbinary: a table of sections, each of which may be compressed. */
#include "format/llvm_decode.h"

#include <inttypes.h>
#include <libdeflate.h>

/* LLVM writes at most 8 sections. Deflate cannot expand by more than this factor (zlib's technical notes). */
enum { MAX_SECTIONS = 32, MAX_DEFLATE_RATIO = 1032, MAX_UNPACKED_GIB = 2 };

struct section {
    uint64_t type;
    uint32_t common_flags, own_flags;
    struct pgo_cursor in;             /* over its bytes, unpacked */
    struct pgo_llvm_decoder *decoder; /* with the last name table before it */
};

struct extbinary {
    struct pgo_llvm_decoder decoder;
    PGO_VECTOR(struct section) sections;
    const struct section *metadata, *symbols; /* or NULL */
    const uint8_t **metadata_by_key;
};

/* The section table */

enum { FLAG_WORDS = 6 };

static const struct section_kind {
    enum pgo_section_type type;
    const char *name;
    const char *flag_words[FLAG_WORDS]; /* by bit */
} section_kinds[] = {
    {PGO_SECTION_SUMMARY,
     "summary",
     {"partial", "contexts", "flow-sensitive", NULL, "pre-inlined", "vtables"}},
    {PGO_SECTION_NAMES, "names", {"md5", "fixed-length", "unique-suffixes"}},
    {PGO_SECTION_CONTEXTS, "contexts", {NULL}},
    {PGO_SECTION_OFFSETS, "offsets", {"ordered"}},
    {PGO_SECTION_FUNCTIONS, "functions", {NULL}},
    {PGO_SECTION_SYMBOLS, "symbols", {NULL}},
    {PGO_SECTION_METADATA, "metadata", {"checksums", "attributes"}},
};

/* As in LLVM, a section of any other type is skipped: that is how the format grows. */
static const struct section_kind unknown_kind = {PGO_SECTION_INVALID, "unknown", {NULL}};

static const struct section_kind *kind_of(uint64_t type) {
    for (size_t i = 0; i < G_N_ELEMENTS(section_kinds); i++)
        if (section_kinds[i].type == type)
            return &section_kinds[i];
    return &unknown_kind;
}

static const char *keep_string(struct pgo_arena *arena, char *text) {
    g_autofree char *owned = text;
    return pgo_arena_copy(arena, owned, strlen(owned) + 1);
}

static const char *describe_flags(const struct section *section, const struct section_kind *kind,
                                  struct pgo_arena *arena) {
    const char *words[FLAG_WORDS + 3] = {0}, **word = words;
    if (section->common_flags & PGO_SECTION_COMPRESSED)
        *word++ = "compressed";
    if (section->common_flags & PGO_SECTION_FLAT)
        *word++ = "flat";
    for (unsigned bit = 0; bit < FLAG_WORDS; bit++)
        if (section->own_flags >> bit & 1 && kind->flag_words[bit])
            *word++ = kind->flag_words[bit];
    return keep_string(arena, g_strjoinv(",", (char **)words));
}

static struct pgo_error *unpack(struct pgo_reader *reader, const char *name, struct pgo_cursor *in) {
    uint64_t size = pgo_cursor_uleb(in), packed_size = pgo_cursor_uleb(in);
    if (in->failed || packed_size != pgo_cursor_remaining(in) || size > packed_size * MAX_DEFLATE_RATIO)
        return pgo_cursor_error(in, "the sizes of the compressed %s section are damaged", name);
    if (size > (uint64_t)MAX_UNPACKED_GIB << 30)
        return pgo_cursor_error(in, "the %s section would unpack to more than %d GiB", name,
                                MAX_UNPACKED_GIB);
    uint8_t *bytes = pgo_arena_alloc(&reader->arena, size);
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        g_error("out of memory");
    enum libdeflate_result result =
        libdeflate_zlib_decompress(decompressor, in->at, packed_size, bytes, size, NULL);
    libdeflate_free_decompressor(decompressor);
    if (result != LIBDEFLATE_SUCCESS)
        return pgo_cursor_error(in, "the compressed %s section is damaged", name);

    struct pgo_origin *origin = PGO_ARENA_NEW(&reader->arena, struct pgo_origin);
    *origin = (struct pgo_origin){
        bytes,
        keep_string(&reader->arena, g_strdup_printf("%s: the unpacked %s section", reader->file.path, name)),
        PGO_DAMAGED_PROFILE_REMEDY};
    *in = pgo_cursor_over(origin, size);
    return NULL;
}

static struct pgo_error *read_section_header(struct pgo_reader *reader, struct pgo_cursor *table,
                                             struct section *section) {
    section->type = pgo_cursor_u64(table);
    section->common_flags = pgo_cursor_u32(table);
    section->own_flags = pgo_cursor_u32(table);
    uint64_t offset = pgo_cursor_u64(table), size = pgo_cursor_u64(table);
    PGO_TRY(pgo_cursor_check(table, "the section table"));
    const struct section_kind *kind = kind_of(section->type);
    reader->contents.traits.unknown_sections |= kind == &unknown_kind && size;
    section->in = pgo_cursor_window(pgo_cursor_over(table->origin, reader->file.size), offset, size);
    if (section->in.failed)
        return pgo_cursor_error(table, "the file is cut short: its %s section lies beyond its %zu bytes",
                                kind->name, reader->file.size);
    PGO_PUSH(reader->contents.sections,
             (struct pgo_section){kind->name, offset, size, describe_flags(section, kind, &reader->arena)});
    return NULL;
}

static struct pgo_error *read_section_table(struct pgo_reader *reader, struct extbinary *file) {
    struct pgo_cursor in;
    PGO_TRY(pgo_llvm_start(reader, &in));
    uint64_t count = pgo_cursor_u64(&in);
    if (in.failed || count > MAX_SECTIONS)
        return pgo_cursor_error(&in, "the section table is cut short or damaged");
    while (count--) {
        struct section section;
        PGO_TRY(read_section_header(reader, &in, &section));
        PGO_PUSH_IN(&reader->arena, file->sections, section);
    }

    uint64_t end = pgo_cursor_position(&in), claimed = end;
    PGO_FOREACH (section, reader->contents.sections) {
        end = MAX(end, section->offset + section->size);
        claimed += section->size;
    }
    if (claimed > reader->file.size)
        return pgo_cursor_error(&in, "the section table is damaged: its sections overlap");
    if (end < reader->file.size) {
        in.at = reader->file.bytes + end;
        return pgo_error_advise(
            pgo_cursor_error(&in, "the file goes on after its last section"),
            "if it is several profiles joined with cat, give them to `pgokit merge` one by one");
    }
    PGO_FOREACH (section, file->sections)
        if (pgo_cursor_remaining(&section->in) && section->common_flags & PGO_SECTION_COMPRESSED &&
            kind_of(section->type) != &unknown_kind)
            PGO_TRY(unpack(reader, kind_of(section->type)->name, &section->in));
    return NULL;
}

/* The sections */

static struct pgo_error *read_summary(struct pgo_reader *reader, struct extbinary *file,
                                      struct section *section) {
    struct pgo_profile_traits *traits = &reader->contents.traits;
    traits->partial = section->own_flags & PGO_SUMMARY_PARTIAL;
    traits->contexts = file->decoder.contexts = section->own_flags & PGO_SUMMARY_CONTEXTS;
    traits->flow_sensitive = section->own_flags & PGO_SUMMARY_FLOW_SENSITIVE;
    traits->preinlined = section->own_flags & PGO_SUMMARY_PREINLINED;
    file->decoder.vtables = section->own_flags & PGO_SUMMARY_VTABLES;
    return pgo_llvm_read_summary(&section->in, &reader->contents);
}

static int by_start(const void *left, const void *right) {
    const struct pgo_entry *a = left, *b = right;
    return PGO_COMPARE(a->start, b->start);
}

/* The functions must tile their section, so each one's bytes end where the next one's start. */
static struct pgo_error *list_by_offsets(const struct extbinary *file, struct pgo_cursor *table,
                                         uint32_t section, pgo_entries *entries) {
    struct pgo_cursor functions = file->sections.at[section].in;
    uint32_t first = entries->len;
    bool in_order = true;
    for (uint64_t count = pgo_cursor_uleb(table); count; count--) {
        struct pgo_entry entry = pgo_llvm_read_key(file->sections.at[section].decoder, table);
        uint64_t offset = pgo_cursor_uleb(table);
        if (table->failed || offset >= pgo_cursor_remaining(&functions))
            return pgo_cursor_error(table, "the offset table is damaged");
        entry.start = functions.at + offset;
        entry.section = section;
        in_order &= entries->len == first || entries->at[entries->len - 1].start < entry.start;
        PGO_PUSH(*entries, entry);
    }
    if (!in_order)
        qsort(entries->at + first, entries->len - first, sizeof *entries->at, by_start);
    const uint8_t *end = functions.end;
    for (uint32_t i = entries->len; i-- > first; end = entries->at[i].start)
        entries->at[i].end = end;
    if (table->failed || end != functions.at)
        return pgo_cursor_error(table, "the offset table is damaged");
    return NULL;
}

/* LLVM writes these records in hash order and without offsets, so they have to be skimmed. */
static struct pgo_error *index_metadata(struct pgo_reader *reader, struct extbinary *file,
                                        const struct section *section) {
    struct pgo_llvm_decoder *decoder = &file->decoder;
    reader->contents.traits.probes = decoder->checksums = section->own_flags & PGO_METADATA_CHECKSUMS;
    decoder->attributes = section->own_flags & PGO_METADATA_ATTRIBUTES;
    file->metadata = section;
    size_t size = pgo_llvm_key_count(decoder) * sizeof *file->metadata_by_key;
    file->metadata_by_key = pgo_arena_alloc_zeroed(&reader->arena, size);
    struct pgo_cursor in = section->in;
    while (pgo_cursor_remaining(&in)) {
        uint64_t key = pgo_cursor_uleb(&in);
        if (key < pgo_llvm_key_count(decoder))
            file->metadata_by_key[key] = in.at;
        else
            pgo_cursor_fail(&in);
        pgo_llvm_skip_metadata(decoder, &in);
    }
    return pgo_cursor_check(&in, "the metadata section");
}

/* Finds the section of a type that a file may have only once. An empty one counts as none. */
static struct pgo_error *find_section(const struct extbinary *file, enum pgo_section_type type,
                                      struct section **ret) {
    *ret = NULL;
    PGO_FOREACH (section, file->sections) {
        if (section->type != type || pgo_cursor_remaining(&section->in) == 0)
            continue;
        if (*ret)
            return pgo_cursor_error(&section->in, "there is a second %s section", kind_of(type)->name);
        *ret = section;
    }
    return NULL;
}

static struct pgo_error *missing(const struct pgo_reader *reader, const char *section) {
    return pgo_error_advise(pgo_error_create("%s: the %s is missing", reader->file.path, section),
                            PGO_DAMAGED_PROFILE_REMEDY);
}

/* LLVM writes one name table, but reads a file in which each section of functions follows its own. */
static struct pgo_error *read_name_tables(struct pgo_reader *reader, struct extbinary *file) {
    struct pgo_llvm_decoder *decoder = &file->decoder;
    bool is_first = true;
    PGO_FOREACH (section, file->sections) {
        if (section->type == PGO_SECTION_NAMES && pgo_cursor_remaining(&section->in)) {
            if (!is_first) {
                decoder = decoder->next = PGO_ARENA_NEW(&reader->arena, struct pgo_llvm_decoder);
                *decoder =
                    (struct pgo_llvm_decoder){.names = reader->names, .vtables = file->decoder.vtables};
            }
            is_first = false;
            reader->contents.traits.unique_suffixes = section->own_flags & PGO_NAMES_UNIQUE_SUFFIX;
            PGO_TRY(pgo_llvm_read_names(decoder, &section->in, section->own_flags, &reader->arena));
        }
        section->decoder = decoder;
    }
    return is_first ? missing(reader, "name table") : NULL;
}

static struct pgo_error *read_tables(struct pgo_reader *reader, struct extbinary *file) {
    struct section *summary, *contexts, *metadata, *symbols;
    PGO_TRY(find_section(file, PGO_SECTION_SUMMARY, &summary));
    PGO_TRY(find_section(file, PGO_SECTION_CONTEXTS, &contexts));
    PGO_TRY(find_section(file, PGO_SECTION_METADATA, &metadata));
    PGO_TRY(find_section(file, PGO_SECTION_SYMBOLS, &symbols));
    file->symbols = symbols;
    PGO_TRY(summary ? read_summary(reader, file, summary) : missing(reader, "summary"));
    PGO_TRY(read_name_tables(reader, file));
    if (file->decoder.next && (file->decoder.contexts || metadata))
        return pgo_error_advise(
            pgo_error_create("%s: several name tables do not go with contexts or metadata",
                             reader->file.path),
            "convert the profile to text with llvm-profdata");
    if (contexts && file->decoder.contexts)
        PGO_TRY(pgo_llvm_read_contexts(&file->decoder, &contexts->in, &reader->arena));
    return metadata ? index_metadata(reader, file, metadata) : NULL;
}

static struct pgo_error *open_extbinary(struct pgo_reader *reader,
                                        G_GNUC_UNUSED const struct pgo_parallel *parallel) {
    struct extbinary *file = reader->state = PGO_ARENA_NEW(&reader->arena, struct extbinary);
    file->decoder.names = reader->names;
    PGO_TRY(read_section_table(reader, file));
    PGO_TRY(read_tables(reader, file));

    pgo_entries *entries = &reader->contents.entries;
    struct pgo_cursor offsets = {0};
    for (uint32_t i = 0; i < file->sections.len; i++) {
        const struct section *section = &file->sections.at[i];
        if (section->type == PGO_SECTION_OFFSETS) {
            offsets = section->in;
        } else if (section->type == PGO_SECTION_FUNCTIONS) {
            PGO_TRY(offsets.at != offsets.end
                        ? list_by_offsets(file, &offsets, i, entries)
                        : pgo_llvm_skim_functions(section->decoder, section->in, i, entries));
            offsets.at = offsets.end;
        }
    }
    uint64_t function_count = reader->contents.summary.functions;
    if (entries->len < function_count)
        return pgo_error_advise(pgo_error_create("%s: only %" PRIu32 " of its %" PRIu64
                                                 " functions are there",
                                                 reader->file.path, entries->len, function_count),
                                PGO_DAMAGED_PROFILE_REMEDY);
    return NULL;
}

static struct pgo_error *read_extbinary(const struct pgo_reader *reader, const struct pgo_entry *entry,
                                        struct pgo_arena *arena, struct pgo_samples *samples) {
    const struct extbinary *file = reader->state;
    const struct section *section = &file->sections.at[entry->section];
    PGO_TRY(pgo_llvm_read_function(section->decoder, section->in.origin, entry, arena, samples));
    if (!file->metadata || !file->metadata_by_key[entry->key])
        return NULL;
    struct pgo_cursor in = file->metadata->in;
    in.at = file->metadata_by_key[entry->key];
    pgo_llvm_read_metadata(&file->decoder, &in, samples);
    return pgo_cursor_check(&in, "the metadata section");
}

static struct pgo_error *read_symbols(const struct pgo_reader *reader, pgo_name_list *symbols) {
    const struct extbinary *file = reader->state;
    if (!file->symbols)
        return NULL;
    struct pgo_cursor in = file->symbols->in;
    while (pgo_cursor_remaining(&in)) {
        size_t len;
        const char *text = pgo_cursor_string(&in, &len);
        if (len)
            PGO_PUSH(*symbols, pgo_names_intern(reader->names, text, len));
    }
    return pgo_cursor_check(&in, "the symbol list");
}

static bool is_extbinary(const struct pgo_file *file) {
    return pgo_llvm_has_magic(file, PGO_LLVM_EXTBINARY_MAGIC);
}

const struct pgo_format pgo_format_llvm = {
    .name = "llvm",
    .features =
        ~(unsigned)(PGO_FEATURE_CONTEXT_INLINEE_METADATA | PGO_FEATURE_TAGS | PGO_FEATURE_UNKNOWN_SECTIONS),
    .recognizes = is_extbinary,
    .open = open_extbinary,
    .read = read_extbinary,
    .read_symbols = read_symbols,
    .list_names = pgo_llvm_list_names,
    .write = pgo_llvm_extbinary_write,
};

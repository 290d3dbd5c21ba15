#include "format/llvm_encode.h"

#include <libdeflate.h>

struct section {
    enum pgo_section_type type;
    uint32_t common_flags, own_flags;
    struct pgo_buffer bytes;
    uint64_t offset;
};

/* In the order of the section table, which is the order in which LLVM reads them. */
struct sections {
    struct section at[9];
    size_t len;
};

static void sections_deinit(struct sections *sections) {
    PGO_FOREACH (section, *sections)
        pgo_buffer_deinit(&section->bytes);
}

static struct section *add_section(struct sections *sections, enum pgo_section_type type,
                                   uint32_t own_flags) {
    struct section *section = &sections->at[sections->len++];
    *section = (struct section){.type = type, .own_flags = own_flags};
    return section;
}

static void add_summary(const struct pgo_llvm_encoder *encoder, struct sections *sections) {
    struct pgo_profile_traits traits = encoder->traits;
    uint32_t flags = traits.partial * PGO_SUMMARY_PARTIAL | traits.contexts * PGO_SUMMARY_CONTEXTS |
                     traits.flow_sensitive * PGO_SUMMARY_FLOW_SENSITIVE |
                     traits.preinlined * PGO_SUMMARY_PREINLINED | encoder->vtables * PGO_SUMMARY_VTABLES;
    pgo_llvm_put_summary(encoder->writer, &add_section(sections, PGO_SECTION_SUMMARY, flags)->bytes);
}

static void add_names(const struct pgo_writer *writer, struct sections *sections) {
    pgo_name_list names = writer->inventory.names;
    struct section *section = add_section(sections, PGO_SECTION_NAMES, 0);
    /* Without this flag the compiler strips the suffix from its own names, and then finds no samples. */
    bool unique_suffix = writer->inventory.guids && writer->profile->traits.unique_suffixes;
    for (uint32_t i = 0; i < names.len && !unique_suffix; i++)
        unique_suffix = strstr(names.at[i]->text, PGO_UNIQUE_SUFFIX);
    section->own_flags = unique_suffix * PGO_NAMES_UNIQUE_SUFFIX;

    pgo_buffer_uleb(&section->bytes, names.len);
    if (writer->options->md5 || writer->inventory.guids) {
        section->own_flags |= PGO_NAMES_MD5 | PGO_NAMES_FIXED_MD5;
        PGO_FOREACH (name, names)
            pgo_buffer_u64(&section->bytes, pgo_name_guid(*name));
    } else {
        pgo_llvm_put_strings(names, &section->bytes);
    }
}

static int by_context(const void *left, const void *right) {
    const struct pgo_llvm_item *const *a = left, *const *b = right;
    return pgo_function_compare((*a)->function, (*b)->function);
}

/* The caller frees the array. */
static struct pgo_llvm_item **sorted_by_context(struct pgo_llvm_item *entries, size_t count) {
    struct pgo_llvm_item **sorted = g_new(struct pgo_llvm_item *, count + 1);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &entries[i];
    qsort(sorted, count, sizeof *sorted, by_context);
    return sorted;
}

/* Also turns each entry's key into its number in this table. */
static void add_contexts(const struct pgo_llvm_encoder *encoder, struct sections *sections) {
    struct pgo_buffer *out = &add_section(sections, PGO_SECTION_CONTEXTS, 0)->bytes;
    uint32_t count = encoder->traits.contexts ? encoder->writer->functions.len : 0;
    g_autofree struct pgo_llvm_item **sorted = sorted_by_context(encoder->entries, count);
    pgo_buffer_uleb(out, count);
    for (uint32_t i = 0; i < count; i++) {
        struct pgo_context context = sorted[i]->function->context;
        pgo_buffer_uleb(out, context.len + 1);
        PGO_FOREACH (frame, context) {
            char *at = pgo_buffer_room(out, 3 * PGO_MAX_ULEB_SIZE);
            at = pgo_put_uleb(at, encoder->name_numbers[frame->caller->id]);
            pgo_buffer_end_at(out, pgo_llvm_put_location(at, frame->call_site));
        }
        char *at = pgo_put_uleb(pgo_buffer_room(out, 3 * PGO_MAX_ULEB_SIZE), sorted[i]->key);
        pgo_buffer_end_at(out, pgo_llvm_put_location(at, (struct pgo_location){0}));
        sorted[i]->key = i;
    }
}

static int by_key(const void *left, const void *right) {
    const struct pgo_llvm_item *a = left, *b = right;
    return PGO_COMPARE(a->key, b->key);
}

/* Adds the functions of `entries`, after a table of their offsets. It may reorder the entries. */
static struct pgo_error *add_functions(struct pgo_llvm_encoder *encoder, struct pgo_llvm_item *entries,
                                       size_t count, uint32_t common_flags, struct sections *sections) {
    struct section *offsets = add_section(sections, PGO_SECTION_OFFSETS, 0);
    struct section *functions = add_section(sections, PGO_SECTION_FUNCTIONS, 0);
    offsets->common_flags = functions->common_flags = common_flags;
    encoder->current = entries;
    PGO_TRY(pgo_writer_encode(encoder->writer, count, pgo_llvm_put_function, encoder, &functions->bytes));
    for (size_t i = count, end = functions->bytes.len; i-- > 0;)
        entries[i].offset = end -= entries[i].offset;

    /* The compiler loads a context together with the run of those that extend it. */
    if (encoder->traits.contexts) {
        offsets->own_flags = PGO_OFFSETS_ORDERED;
        qsort(entries, count, sizeof *entries, by_key);
    }
    pgo_buffer_uleb(&offsets->bytes, count);
    for (size_t i = 0; i < count; i++) {
        pgo_buffer_uleb(&offsets->bytes, entries[i].key);
        pgo_buffer_uleb(&offsets->bytes, entries[i].offset);
    }
    return NULL;
}

static struct pgo_error *add_split_functions(struct pgo_llvm_encoder *encoder, struct sections *sections) {
    uint32_t count = encoder->writer->functions.len;
    g_autofree struct pgo_llvm_item *part = g_new(struct pgo_llvm_item, count);
    for (int flat = 0; flat <= 1; flat++) {
        size_t len = 0;
        for (uint32_t i = 0; i < count; i++)
            if ((encoder->entries[i].function->samples.inlinees.len == 0) == flat)
                part[len++] = encoder->entries[i];
        PGO_TRY(add_functions(encoder, part, len, flat * PGO_SECTION_FLAT, sections));
    }
    return NULL;
}

static void add_symbols(const struct pgo_profile *profile, struct sections *sections) {
    pgo_name_list symbols = profile->symbols;
    g_autofree void *copy = symbols.at = g_memdup2(symbols.at, symbols.len * sizeof *symbols.at);
    pgo_name_list_sort(&symbols);
    pgo_llvm_put_strings(symbols, &add_section(sections, PGO_SECTION_SYMBOLS, 0)->bytes);
}

static struct pgo_error *add_metadata(struct pgo_llvm_encoder *encoder, struct sections *sections) {
    uint32_t flags =
        encoder->traits.probes * PGO_METADATA_CHECKSUMS | encoder->attributes * PGO_METADATA_ATTRIBUTES;
    struct section *section = add_section(sections, PGO_SECTION_METADATA, flags);
    return pgo_writer_encode(encoder->writer, flags ? encoder->writer->functions.len : 0,
                             pgo_llvm_put_metadata, encoder, &section->bytes);
}

static struct pgo_error *compress_section(void *context, size_t index, G_GNUC_UNUSED unsigned worker) {
    enum { LEVEL = 7 };
    struct section *section = &((struct sections *)context)->at[index];
    section->common_flags |= PGO_SECTION_COMPRESSED;
    if (section->bytes.len == 0)
        return NULL;
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(LEVEL);
    if (!compressor)
        g_error("out of memory");
    size_t bound = libdeflate_zlib_compress_bound(compressor, section->bytes.len);
    g_autofree char *packed = g_malloc(bound);
    size_t packed_size =
        libdeflate_zlib_compress(compressor, section->bytes.at, section->bytes.len, packed, bound);
    libdeflate_free_compressor(compressor);

    size_t size = section->bytes.len;
    section->bytes.len = 0;
    pgo_buffer_uleb(&section->bytes, size);
    pgo_buffer_uleb(&section->bytes, packed_size);
    pgo_buffer_bytes(&section->bytes, packed, packed_size);
    return NULL;
}

static struct pgo_error *put_sections(struct pgo_writer *writer, struct sections *sections) {
    /* As in LLVM's files, offsets are stored after the functions, and after a symbol list if not split. */
    struct section *stored[G_N_ELEMENTS(sections->at)], *offsets = NULL;
    size_t count = 0;
    enum pgo_section_type before_offsets =
        writer->options->split ? PGO_SECTION_FUNCTIONS : PGO_SECTION_SYMBOLS;
    PGO_FOREACH (section, *sections) {
        if (section->type == PGO_SECTION_OFFSETS)
            offsets = section;
        else
            stored[count++] = section;
        if (offsets && section->type == before_offsets)
            stored[count++] = offsets;
    }

    PGO_GUARD(pgo_buffer_deinit) struct pgo_buffer header = {0};
    pgo_llvm_put_magic(&header, PGO_LLVM_EXTBINARY_MAGIC);
    pgo_buffer_u64(&header, count);
    uint64_t offset = header.len + count * 4 * sizeof(uint64_t);
    for (size_t i = 0; i < count; i++) {
        stored[i]->offset = offset;
        offset += stored[i]->bytes.len;
    }
    PGO_FOREACH (section, *sections) {
        pgo_buffer_u64(&header, section->type);
        pgo_buffer_u64(&header, (uint64_t)section->own_flags << 32 | section->common_flags);
        pgo_buffer_u64(&header, section->offset);
        pgo_buffer_u64(&header, section->bytes.len);
    }
    PGO_TRY(pgo_writer_put(writer, &header));
    for (size_t i = 0; i < count; i++)
        PGO_TRY(pgo_writer_put(writer, &stored[i]->bytes));
    return NULL;
}

struct pgo_error *pgo_llvm_extbinary_write(struct pgo_writer *writer) {
    PGO_GUARD(pgo_llvm_encoder_deinit) struct pgo_llvm_encoder encoder;
    pgo_llvm_encoder_init(&encoder, writer);
    encoder.vtables = writer->inventory.vtables;
    encoder.traits.preinlined |= (writer->inventory.attributes & PGO_SHOULD_BE_INLINED) != 0;
    encoder.attributes = encoder.traits.contexts || encoder.traits.preinlined || writer->inventory.attributes;

    PGO_GUARD(sections_deinit) struct sections sections = {0};
    add_summary(&encoder, &sections);
    add_names(writer, &sections);
    if (encoder.traits.contexts || !writer->options->split)
        add_contexts(&encoder, &sections);
    PGO_TRY(writer->options->split
                ? add_split_functions(&encoder, &sections)
                : add_functions(&encoder, encoder.entries, writer->functions.len, 0, &sections));
    add_symbols(writer->profile, &sections);
    PGO_TRY(add_metadata(&encoder, &sections));
    if (writer->options->compress)
        PGO_TRY(pgo_parallel_for(&writer->options->parallel, "compressing", sections.len, compress_section,
                                 &sections));
    return put_sections(writer, &sections);
}

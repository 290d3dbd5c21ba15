#include "format/afdo.h"
#include "profile/structors.h"
#include "profile/summary.h"
#include "profile/tags.h"

#include <inttypes.h>

/* The kind of histogram that a call's targets make. */
enum { INDIRECT_CALL_HISTOGRAM = 7 };

/* In the table of names. */
struct numbers {
    uint32_t own, inlined;
};

struct encoder {
    struct pgo_writer *writer;
    unsigned version;
    pgo_tags tags;
    struct numbers *numbers; /* by a name's id */
    pgo_functions functions;
};

static void encoder_deinit(struct encoder *encoder) {
    PGO_FREE(encoder->tags);
    PGO_FREE(encoder->functions);
    g_free(encoder->numbers);
}

static void put_u32(struct pgo_buffer *out, uint32_t value) {
    value = GUINT32_TO_LE(value);
    pgo_buffer_bytes(out, &value, sizeof value);
}

/* GCC's counts are signed. */
static void put_count(struct pgo_buffer *out, uint64_t count) {
    pgo_buffer_u64(out, MIN(count, (uint64_t)INT64_MAX));
}

static void put_zeros(struct pgo_buffer *out, size_t size) {
    memset(pgo_buffer_room(out, size), 0, size);
    out->len += size;
}

static void put_string(const struct encoder *encoder, struct pgo_buffer *out, const char *text) {
    size_t len = strlen(text), unit = encoder->version < PGO_AFDO_UNPADDED_STRINGS ? 4 : 1;
    put_u32(out, len / unit + 1);
    pgo_buffer_bytes(out, text, len);
    put_zeros(out, unit - len % unit);
}

/* A section's length is in words. */
static void put_section(struct pgo_buffer *out, uint32_t tag, const struct pgo_buffer *body) {
    put_u32(out, tag);
    put_u32(out, (body->len + 3) / 4);
    pgo_buffer_bytes(out, body->at, body->len);
}

/* Names */

/* An empty string stands for no name. */
bool pgo_afdo_can_hold(struct pgo_names *names, const struct pgo_name *name) {
    const struct pgo_name *file = pgo_name_qualifier(names, name);
    return name->len && (!file || file->len <= PGO_AFDO_MAX_FILE_NAME_SIZE);
}

/* A qualified name outlives its tag in other formats, and GCC would find nothing under it as it stands. */
static void collect_tags(struct encoder *encoder) {
    const struct pgo_profile *profile = encoder->writer->profile;
    pgo_tags_add(&encoder->tags, profile->tags);
    PGO_LOCAL(pgo_tags, implied);
    PGO_FOREACH (name, encoder->writer->inventory.names) {
        const struct pgo_name *file = pgo_name_qualifier(profile->names, *name);
        if (file && !pgo_tags_find(encoder->tags, *name).file)
            PGO_PUSH(implied, (struct pgo_tag){*name, .file = file});
    }
    if (implied.len)
        pgo_tags_add(&encoder->tags, implied);
}

/* Strings, one for each key, in the order in which they first come. */
struct table {
    GHashTable *numbers;
    struct pgo_buffer bytes;
};

static void table_deinit(struct table *table) {
    g_hash_table_unref(table->numbers);
    pgo_buffer_deinit(&table->bytes);
}

static uint32_t add_string(const struct encoder *encoder, struct table *table, const struct pgo_name *key,
                           const char *text) {
    if (!g_hash_table_contains(table->numbers, key)) {
        g_hash_table_insert(table->numbers, (void *)key, GUINT_TO_POINTER(g_hash_table_size(table->numbers)));
        put_string(encoder, &table->bytes, text);
    }
    return GPOINTER_TO_UINT(g_hash_table_lookup(table->numbers, key));
}

static uint32_t add_symbol(const struct encoder *encoder, struct table *symbols, struct table *files,
                           const struct pgo_name *key, const char *text, const struct pgo_name *file) {
    uint32_t count = g_hash_table_size(symbols->numbers), number = add_string(encoder, symbols, key, text);
    if (number == count && encoder->version >= PGO_AFDO_FILES)
        put_u32(&symbols->bytes, file ? add_string(encoder, files, file, file->text) : PGO_AFDO_NO_FILE);
    return number;
}

static struct numbers add_name(const struct encoder *encoder, struct table *symbols, struct table *files,
                               const struct pgo_name *name) {
    struct pgo_names *names = encoder->writer->profile->names;
    struct pgo_tag tag = pgo_tags_find(encoder->tags, name);
    const struct pgo_name *symbol = pgo_tag_symbol(names, &tag), *own = symbol, *inlined = name;
    if (encoder->version < PGO_AFDO_FILES) {
        inlined = symbol = pgo_structor_respell(names, symbol, PGO_BASE_STRUCTOR, PGO_UNIFIED_STRUCTOR);
    } else if (symbol != name) {
        g_autofree char *text = g_strdup_printf("%s" PGO_AFDO_NAMESAKE_SUFFIX "%u", symbol->text,
                                                g_hash_table_size(symbols->numbers));
        own = pgo_names_intern_string(names, text);
    }
    uint32_t number = add_symbol(encoder, symbols, files, own, own->text, tag.file);
    return (struct numbers){number, add_symbol(encoder, symbols, files, inlined, symbol->text, tag.file)};
}

/* Of symbols that repeat, GCC takes the file of the last. With none, it does not add one file's inlinees to
 * the function of another. */
static void end_repeats(const struct encoder *encoder, struct table *symbols) {
    struct pgo_names *names = encoder->writer->profile->names;
    const struct pgo_name *no_file = pgo_names_intern_string(names, "");
    PGO_FOREACH (name, encoder->writer->inventory.names) {
        struct pgo_tag tag = pgo_tags_find(encoder->tags, *name);
        const struct pgo_name *symbol = pgo_tag_symbol(names, &tag);
        if (symbol != *name)
            add_symbol(encoder, symbols, NULL, pgo_name_qualify(names, symbol, no_file), symbol->text, NULL);
    }
}

static void put_table(struct pgo_buffer *out, const struct table *table) {
    put_u32(out, g_hash_table_size(table->numbers));
    pgo_buffer_bytes(out, table->bytes.at, table->bytes.len);
}

static void put_names(struct encoder *encoder, struct pgo_buffer *out) {
    PGO_GUARD(table_deinit) struct table files = {.numbers = g_hash_table_new(NULL, NULL)};
    PGO_GUARD(table_deinit) struct table symbols = {.numbers = g_hash_table_new(NULL, NULL)};
    /* GCC refuses any use of name 0. */
    add_symbol(encoder, &symbols, &files, NULL, "", NULL);
    pgo_name_list *used = &encoder->writer->inventory.names;
    pgo_name_list_sort(used);
    PGO_FOREACH (name, *used)
        encoder->numbers[(*name)->id] = add_name(encoder, &symbols, &files, *name);
    if (encoder->version >= PGO_AFDO_FILES)
        end_repeats(encoder, &symbols);

    PGO_GUARD(pgo_buffer_deinit) struct pgo_buffer body = {0};
    if (encoder->version >= PGO_AFDO_FILES)
        put_table(&body, &files);
    put_table(&body, &symbols);
    put_section(out, PGO_AFDO_NAMES_TAG, &body);
}

/* Functions */

static bool fits(struct pgo_location location) {
    return location.discriminator <= UINT16_MAX;
}

static struct pgo_error *too_wide(const char *path, const struct pgo_samples *samples,
                                  struct pgo_location location) {
    return pgo_error_advise(pgo_error_create("%s: the format gcc cannot hold the location %" PRIu32
                                             ".%" PRIu32 " of %s: a discriminator has 16 bits",
                                             path, location.line_offset, location.discriminator,
                                             samples->name->text),
                            "use -f llvm, or make the profile with `pgokit gen -f gcc`");
}

static struct pgo_error *check_locations(const char *path, const struct pgo_samples *samples) {
    PGO_FOREACH (line, samples->lines)
        if (!fits(line->location))
            return too_wide(path, samples, line->location);
    PGO_FOREACH (inlinee, samples->inlinees)
        PGO_TRY(fits((*inlinee)->call_site) ? check_locations(path, *inlinee)
                                            : too_wide(path, samples, (*inlinee)->call_site));
    return NULL;
}

static void put_location(struct pgo_buffer *out, struct pgo_location location) {
    put_u32(out, location.line_offset << 16 | location.discriminator);
}

static void put_records(const struct encoder *encoder, struct pgo_buffer *out,
                        const struct pgo_samples *samples) {
    put_u32(out, samples->lines.len);
    put_u32(out, samples->inlinees.len);
    pgo_targets targets = samples->targets;
    PGO_FOREACH (line, samples->lines) {
        pgo_targets called = pgo_targets_take(&targets, line->location);
        put_location(out, line->location);
        put_u32(out, called.len);
        put_count(out, line->count);
        PGO_FOREACH (target, called) {
            put_u32(out, INDIRECT_CALL_HISTOGRAM);
            pgo_buffer_u64(out, encoder->numbers[target->name->id].own);
            put_count(out, target->count);
        }
    }
    PGO_FOREACH (inlinee, samples->inlinees) {
        put_location(out, (*inlinee)->call_site);
        put_u32(out, encoder->numbers[(*inlinee)->name->id].inlined);
        put_records(encoder, out, *inlinee);
    }
}

static void put_function(void *context, size_t index, struct pgo_buffer *out) {
    const struct encoder *encoder = context;
    const struct pgo_samples *samples = &encoder->functions.at[index]->samples;
    put_count(out, samples->head);
    if (encoder->version >= PGO_AFDO_FILES)
        pgo_buffer_u64(out, pgo_tags_find(encoder->tags, samples->name).first_run);
    put_u32(out, encoder->numbers[samples->name->id].own);
    put_records(encoder, out, samples);
}

/* Without files, GCC gives one profile to all functions of a name. A sum would suit none of them. */
static struct pgo_error *choose_functions(struct encoder *encoder) {
    const struct pgo_writer *writer = encoder->writer;
    g_autofree bool *is_taken = g_new0(bool, 2 * (size_t)writer->inventory.names.len + 1);
    struct pgo_tally namesakes = {0};
    PGO_FOREACH (function, writer->functions) {
        const struct pgo_samples *samples = &(*function)->samples;
        PGO_TRY(check_locations(writer->path, samples));
        uint32_t number = encoder->numbers[samples->name->id].own;
        if (is_taken[number])
            pgo_tally_add(&namesakes, samples->total);
        else
            PGO_PUSH(encoder->functions, *function);
        is_taken[number] = true;
    }
    if (writer->options->report)
        writer->options->report->namesakes = namesakes;
    return NULL;
}

/* The file */

static void put_summary(const struct pgo_writer *writer, struct pgo_buffer *out) {
    struct pgo_summary summary =
        pgo_functions_summary(writer->profile, writer->functions, &writer->options->parallel);
    const uint64_t totals[] = {summary.samples, summary.max_count, summary.max_head,
                               summary.records, summary.functions, PGO_CUTOFF_COUNT};
    put_u32(out, PGO_AFDO_SUMMARY_TAG);
    for (size_t i = 0; i < G_N_ELEMENTS(totals); i++)
        put_count(out, totals[i]);
    for (size_t i = 0; i < PGO_CUTOFF_COUNT; i++) {
        put_u32(out, summary.percentiles[i].cutoff);
        put_count(out, summary.percentiles[i].min_count);
        put_count(out, summary.percentiles[i].records);
    }
}

/* GCC insists on the modules, and create_gcov's tools on the working sets. Neither looks at them. */
static void put_trailer(struct pgo_buffer *out) {
    enum { WORKING_SETS_SIZE = PGO_AFDO_WORKING_SETS * PGO_AFDO_WORKING_SET_SIZE };
    put_u32(out, PGO_AFDO_MODULES_TAG);
    put_zeros(out, 2 * sizeof(uint32_t));
    put_u32(out, PGO_AFDO_WORKING_SETS_TAG);
    put_u32(out, WORKING_SETS_SIZE / 4);
    put_zeros(out, WORKING_SETS_SIZE);
}

struct pgo_error *pgo_afdo_write(struct pgo_writer *writer) {
    const struct pgo_profile *profile = writer->profile;
    if (writer->inventory.guids)
        return pgo_error_advise(pgo_error_create("%s: the format gcc cannot hold MD5 names", writer->path),
                                "use -f llvm, or merge with a profile that spells them out");
    PGO_GUARD(encoder_deinit)
    struct encoder encoder = {writer, pgo_afdo_version_of(profile),
                              .numbers = g_new(struct numbers, pgo_names_count(profile->names))};
    collect_tags(&encoder);

    PGO_GUARD(pgo_buffer_deinit) struct pgo_buffer out = {0};
    pgo_buffer_string(&out, PGO_AFDO_MAGIC);
    put_u32(&out, encoder.version);
    put_u32(&out, 0);
    if (encoder.version >= PGO_AFDO_FILES)
        put_summary(writer, &out);
    put_names(&encoder, &out);
    PGO_TRY(choose_functions(&encoder));
    PGO_GUARD(pgo_buffer_deinit) struct pgo_buffer functions = {0};
    put_u32(&functions, encoder.functions.len);
    PGO_TRY(pgo_writer_encode(writer, encoder.functions.len, put_function, &encoder, &functions));
    put_section(&out, PGO_AFDO_FUNCTIONS_TAG, &functions);
    put_trailer(&out);
    return pgo_writer_put(writer, &out);
}

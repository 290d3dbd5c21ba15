/* What writing has in common between formats: the checks, the size limit and the parallel encoding. */
#include "base/turns.h"
#include "format/afdo.h"
#include "format/kinds.h"

#include <inttypes.h>

struct pgo_error *pgo_writer_put(struct pgo_writer *writer, const struct pgo_buffer *bytes) {
    writer->size += bytes->len;
    return writer->output ? pgo_output_write(writer->output, bytes->at, bytes->len) : NULL;
}

enum { FUNCTIONS_PER_BATCH = 32 };

/* Each worker encodes a batch, and passes it on when all earlier ones have been. */
struct pipeline {
    struct pgo_writer *writer;
    pgo_encoder *encode;
    void *context;
    struct pgo_buffer *out, *worker_buffers;
    struct pgo_turns turns;
};

static struct pgo_error *encode_batch(void *context, struct pgo_span batch, unsigned worker) {
    struct pipeline *pipeline = context;
    /* A copy, because the workers' buffers share a cache line. */
    struct pgo_buffer bytes = pipeline->worker_buffers[worker];
    bytes.len = 0;
    for (size_t i = batch.first; i < batch.end; i++)
        pipeline->encode(pipeline->context, i, &bytes);
    pipeline->worker_buffers[worker] = bytes;

    pgo_turns_wait(&pipeline->turns, batch.first);
    struct pgo_error *error = NULL;
    if (pipeline->out)
        pgo_buffer_bytes(pipeline->out, bytes.at, bytes.len);
    else
        error = pgo_writer_put(pipeline->writer, &bytes);
    pgo_turns_pass(&pipeline->turns, batch.end);
    return error;
}

struct pgo_error *pgo_writer_encode(struct pgo_writer *writer, size_t count, pgo_encoder *encode,
                                    void *context, struct pgo_buffer *out) {
    const struct pgo_parallel *parallel = &writer->options->parallel;
    unsigned workers = pgo_parallel_workers(parallel);
    g_autofree struct pgo_buffer *buffers = g_new0(struct pgo_buffer, workers);
    struct pipeline pipeline = {
        .writer = writer, .encode = encode, .context = context, .out = out, .worker_buffers = buffers};
    pgo_turns_init(&pipeline.turns);
    struct pgo_error *error =
        pgo_parallel_for_spans(parallel, "writing", count, FUNCTIONS_PER_BATCH, encode_batch, &pipeline);
    pgo_turns_deinit(&pipeline.turns);
    for (unsigned i = 0; i < workers; i++)
        pgo_buffer_deinit(&buffers[i]);
    return error;
}

static unsigned features_in_use(const struct pgo_writer *writer) {
    struct pgo_profile_traits traits = writer->profile->traits;
    const struct pgo_inventory *inventory = &writer->inventory;
    return traits.probes * PGO_FEATURE_PROBES | traits.contexts * PGO_FEATURE_CONTEXTS |
           writer->options->md5 * PGO_FEATURE_MD5 | writer->options->compress * PGO_FEATURE_COMPRESSION |
           writer->options->split * PGO_FEATURE_SPLIT | traits.flow_sensitive * PGO_FEATURE_FLOW_SENSITIVE |
           traits.partial * PGO_FEATURE_PARTIAL | (writer->profile->symbols.len > 0) * PGO_FEATURE_SYMBOLS |
           (writer->profile->tags.len > 0) * PGO_FEATURE_TAGS | inventory->vtables * PGO_FEATURE_VTABLES |
           traits.unknown_sections * PGO_FEATURE_UNKNOWN_SECTIONS |
           (inventory->attributes != 0) * PGO_FEATURE_ATTRIBUTES |
           (traits.contexts && inventory->inlinee_metadata) * PGO_FEATURE_CONTEXT_INLINEE_METADATA;
}

static unsigned features_of(const struct pgo_format *format, const struct pgo_profile *profile) {
    return format->features & ~(pgo_afdo_version_of(profile) < PGO_AFDO_FILES ? PGO_FEATURE_TAGS : 0);
}

static struct pgo_error *check_features(const struct pgo_writer *writer, const struct pgo_format *format) {
    unsigned missing = features_in_use(writer) & ~features_of(format, writer->profile);
    unsigned refused = writer->options->lossy ? missing & PGO_ESSENTIAL_FEATURES : missing;
    if (writer->options->report) {
        writer->options->report->features = missing;
        writer->options->report->has_numbers_for_names =
            writer->inventory.guids && !(format->features & PGO_FEATURE_MD5);
    }
    if (!refused)
        return NULL;
    g_autofree char *words = pgo_features_describe(refused);
    struct pgo_error *error =
        pgo_error_create("%s: the format %s cannot hold %s", writer->path, format->name, words);
    if (refused & PGO_FEATURE_UNKNOWN_SECTIONS)
        return pgo_error_advise(error, "use `pgokit merge --lossy` to do without");
    const struct pgo_format *better = format == &pgo_format_llvm ? &pgo_format_llvm_text : &pgo_format_llvm;
    return pgo_error_advise(
        error, "use -f %s%s", refused == PGO_FEATURE_TAGS ? "gcc --gcc-version 16" : better->name,
        refused & PGO_ESSENTIAL_FEATURES ? "" : ", or `pgokit merge --lossy` to do without");
}

static struct pgo_error *check_names(const struct pgo_writer *writer, const struct pgo_format *format) {
    const struct pgo_name *first = NULL;
    PGO_FOREACH (name, writer->inventory.names)
        if (format->can_hold && !format->can_hold(writer->profile->names, *name) &&
            (!first || pgo_name_compare(*name, first) < 0))
            first = *name;
    if (!first)
        return NULL;
    g_autofree char *shown = g_strescape(first->text, NULL);
    return pgo_error_advise(
        pgo_error_create("%s: the format %s cannot hold the name \"%s\"", writer->path, format->name, shown),
        "use -f llvm");
}

static struct pgo_error *check_line_offsets(const struct pgo_writer *writer) {
    const struct pgo_function *function = writer->inventory.too_long;
    if (!function)
        return NULL;
    return pgo_error_advise(
        pgo_error_create("%s: %s has a line offset or a probe over %d, which no compiler reads", writer->path,
                         function->samples.name->text, PGO_MAX_LINE_OFFSET),
        "leave the function out, as `pgokit merge --no-function` does");
}

/* Writes the hottest `count` functions, and tells how many bytes that took. */
static struct pgo_error *write_hottest(struct pgo_writer writer, const struct pgo_format *format,
                                       uint32_t count, uint64_t *size) {
    writer.functions.len = count;
    pgo_inventory_init(&writer.inventory, writer.profile->names, writer.functions, &writer.options->parallel);
    struct pgo_error *error = check_features(&writer, format) ?: check_names(&writer, format);
    error = error ?: check_line_offsets(&writer) ?: format->write(&writer);
    pgo_inventory_deinit(&writer.inventory);
    *size = writer.size;
    return error;
}

/* A binary search by trial, since the tables and compression make sizes hard to predict. */
static struct pgo_error *count_that_fits(const struct pgo_writer *writer, const struct pgo_format *format,
                                         uint32_t *ret) {
    uint32_t fits = 0, too_many = writer->functions.len + 1;
    uint64_t size = 0;
    for (uint32_t count = writer->functions.len; count > fits; count = fits + (too_many - fits) / 2) {
        PGO_TRY(write_hottest(*writer, format, count, &size));
        if (size <= writer->options->size_limit)
            fits = count;
        else
            too_many = count;
    }
    *ret = fits;
    if (fits == 0)
        return pgo_error_advise(pgo_error_create("%s: no function fits in %" PRIu64 " bytes", writer->path,
                                                 writer->options->size_limit),
                                "raise the size limit to at least %" PRIu64, size);
    return NULL;
}

static struct pgo_error *write_file(struct pgo_writer writer, const struct pgo_format *format) {
    uint32_t count = writer.functions.len;
    if (writer.options->size_limit)
        PGO_TRY(count_that_fits(&writer, format, &count));
    struct pgo_write_report *report = writer.options->report;
    for (uint32_t i = count; report && i < writer.functions.len; i++)
        pgo_tally_add(&report->over_limit, writer.functions.at[i]->samples.total);

    PGO_OWNED(pgo_output) *output = NULL;
    PGO_TRY(pgo_output_create(writer.path, &output));
    writer.output = output;
    uint64_t size;
    PGO_TRY(write_hottest(writer, format, count, &size));
    return pgo_output_commit(output);
}

struct pgo_error *pgo_profile_write(const struct pgo_profile *profile, const struct pgo_format *format,
                                    const struct pgo_write_options *options, const char *path) {
    PGO_TRY(pgo_format_expect_samples(format, path));
    if (profile->functions.len == 0)
        return pgo_error_advise(pgo_error_create("%s: not written: the profile would be empty", path),
                                "check that the inputs have samples, and that no filter removes them all");
    if (options->report)
        *options->report = (struct pgo_write_report){0};
    pgo_functions functions = pgo_profile_hottest_first(profile);
    struct pgo_error *error = write_file(
        (struct pgo_writer){.profile = profile, .options = options, .path = path, .functions = functions},
        format);
    PGO_FREE(functions);
    return error;
}

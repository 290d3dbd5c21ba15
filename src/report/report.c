/* Encodes the parts that page/data.js decodes. Numbers are ULEB128, and a function is its index in the
 * catalog. */
#include "report/report.h"

#include "profile/density.h"
#include "profile/layout.h"
#include "report/margin.h"
#include "report/page.h"
#include "report/stacks.h"

#include <math.h>

struct job {
    const struct pgo_report *report;
    struct pgo_catalog catalog;
    struct pgo_sources sources;
    struct pgo_stacks stacks;
    struct pgo_page page;
};

static void job_deinit(struct job *job) {
    pgo_page_deinit(&job->page);
    pgo_stacks_deinit(&job->stacks);
    pgo_sources_deinit(&job->sources);
    pgo_catalog_deinit(&job->catalog);
}

static void put_numbers(struct pgo_buffer *out, const uint64_t *numbers, size_t count) {
    char *at = pgo_buffer_room(out, count * PGO_MAX_ULEB_SIZE);
    for (size_t i = 0; i < count; i++)
        at = pgo_put_uleb(at, numbers[i]);
    pgo_buffer_end_at(out, at);
}

#define PUT_NUMBERS(out, ...) \
    put_numbers(out, (const uint64_t[]){__VA_ARGS__}, G_N_ELEMENTS(((const uint64_t[]){__VA_ARGS__})))

static uint32_t index_of(const struct job *job, const struct pgo_name *name) {
    return pgo_catalog_find(&job->catalog, name)->index;
}

/* The parts with something for each function */

typedef void function_encoder(const struct job *job, const struct pgo_catalog_entry *function,
                              struct pgo_buffer *out);

/* A line for each form of the name, which is empty if it repeats the one before. */
static void put_names(const struct job *job, const struct pgo_catalog_entry *function,
                      struct pgo_buffer *out) {
    char *forms[PGO_NAME_FORMS];
    job->report->spell(function->name, forms);
    for (enum pgo_name_form form = 0; form < PGO_NAME_FORMS; form++) {
        pgo_buffer_string(out, form && strcmp(forms[form], forms[form - 1]) == 0 ? "" : forms[form]);
        pgo_buffer_string(out, "\n");
    }
    for (enum pgo_name_form form = 0; form < PGO_NAME_FORMS; form++)
        g_free(forms[form]);
}

static const struct pgo_function_outcome *find_outcome(const struct pgo_refreshed *refreshed,
                                                       const struct pgo_name *name) {
    if (!refreshed)
        return NULL;
    uint32_t i =
        PGO_PARTITION_POINT(outcome, refreshed->functions, pgo_name_compare(outcome->name, name) < 0);
    return i < refreshed->functions.len && refreshed->functions.at[i].name == name
               ? &refreshed->functions.at[i]
               : NULL;
}

/* One more than the stale share in thousandths, or 0 if no sample was checked. */
static uint64_t staleness_of(const struct job *job, const struct pgo_name *name) {
    const struct pgo_function_outcome *outcome = find_outcome(job->report->staleness, name);
    if (!outcome || pgo_account_total(&outcome->account) == outcome->account.samples[PGO_FATE_UNCHECKED])
        return 0;
    return 1 + (uint64_t)ceil(10 * pgo_account_stale_percent(&outcome->account));
}

/* The function under the name that the binary has for it. */
static const struct pgo_catalog_entry *successor_of(const struct job *job,
                                                    const struct pgo_catalog_entry *function) {
    const struct pgo_function_outcome *outcome = find_outcome(job->report->fit, function->name);
    return outcome ? pgo_catalog_find(&job->catalog, outcome->new_name) ?: function : function;
}

static void put_figures(const struct job *job, const struct pgo_catalog_entry *function,
                        struct pgo_buffer *out) {
    uint64_t records = 0, max_count = 0, entries = 0;
    PGO_FOREACH (copy, function->given[PGO_TEST]) {
        struct pgo_body body = pgo_samples_own_body(copy->samples);
        records += body.records;
        max_count = MAX(max_count, body.max_count);
        pgo_accumulate(&entries,
                       copy->is_inlinee ? pgo_samples_entry_estimate(copy->samples) : copy->samples->head);
    }
    const struct pgo_catalog_entry *successor = successor_of(job, function);
    struct pgo_whereabouts place = pgo_sources_find(&job->sources, successor);
    PUT_NUMBERS(out, function->is_listed, function->given[PGO_BASE].len, function->given[PGO_TEST].len,
                records, max_count, entries, staleness_of(job, function->name), successor->index,
                place.outline ? place.excerpt + 1 : 0, place.outline ? place.outline->declaration.line : 0);
}

static void put_margin(const struct job *job, const struct pgo_catalog_entry *function,
                       struct pgo_buffer *out) {
    PGO_GUARD(pgo_margin_deinit) struct pgo_margin margin = {0};
    struct pgo_whereabouts place = pgo_sources_find(&job->sources, function);
    if (job->report->has_lines)
        pgo_margin_fill(&margin, function, place.outline, job->sources.outlines);
    PUT_NUMBERS(out, place.ranges.len);
    PGO_FOREACH (range, place.ranges)
        PUT_NUMBERS(out, range->first, range->last);
    PUT_NUMBERS(out, margin.unplaced, margin.rows.len);
    /* A count is one more than it is, so that 0 can stand for no record. */
    PGO_FOREACH (row, margin.rows)
        PUT_NUMBERS(out, row->location.line_offset, row->callee ? index_of(job, row->callee) + 1 : 0,
                    pgo_saturating_add(row->counts[PGO_BASE], row->is_in[PGO_BASE]),
                    pgo_saturating_add(row->counts[PGO_TEST], row->is_in[PGO_TEST]));
}

static void put_calls(G_GNUC_UNUSED const struct job *job, const struct pgo_catalog_entry *function,
                      struct pgo_buffer *out) {
    PUT_NUMBERS(out, function->calls.len);
    PGO_FOREACH (calls, function->calls)
        PUT_NUMBERS(out, calls->caller->index, calls->count);
}

/* Such a part is cut into chapters, which threads encode and the browser can unpack one at a time. */
enum { FUNCTIONS_PER_CHAPTER = 1024 };

static const struct {
    const char *name;
    function_encoder *encode;
} chaptered[] = {
    {"names", put_names}, {"figures", put_figures}, {"margins", put_margin}, {"calls", put_calls}};

struct chapter {
    struct pgo_buffer parts[G_N_ELEMENTS(chaptered)];
};

struct book {
    const struct job *job;
    struct chapter *chapters;
};

/* A function's copies lie far apart, so all parts are made while they are in the cache. */
static struct pgo_error *encode_chapter(void *context, struct pgo_span span, G_GNUC_UNUSED unsigned worker) {
    const struct book *book = context;
    struct chapter chapter = {0};
    for (size_t i = span.first; i < span.end; i++)
        for (size_t part = 0; part < G_N_ELEMENTS(chaptered); part++)
            chaptered[part].encode(book->job, book->job->catalog.entries.at[i], &chapter.parts[part]);
    book->chapters[span.first / FUNCTIONS_PER_CHAPTER] = chapter;
    return NULL;
}

static void add_chapters(struct job *job) {
    size_t functions = job->catalog.entries.len;
    size_t count = (functions + FUNCTIONS_PER_CHAPTER - 1) / FUNCTIONS_PER_CHAPTER;
    g_autofree struct chapter *chapters = g_new0(struct chapter, count);
    pgo_parallel_for_spans(&job->report->parallel, NULL, functions, FUNCTIONS_PER_CHAPTER, encode_chapter,
                           &(struct book){job, chapters});
    for (size_t part = 0; part < G_N_ELEMENTS(chaptered); part++)
        for (size_t i = 0; i < count; i++)
            pgo_page_add(&job->page, chaptered[part].name, &chapters[i].parts[part]);
}

/* The other parts */

static void add_stacks(struct job *job) {
    struct pgo_buffer bytes = {0};
    for (const struct pgo_stack *stack = &job->stacks.root; (stack = pgo_stack_next(stack));)
        PUT_NUMBERS(&bytes, index_of(job, stack->name), stack->depth, stack->is_inlined,
                    stack->self[PGO_BASE], stack->self[PGO_TEST]);
    pgo_page_add(&job->page, "stacks", &bytes);
}

static int append_json(const char *text, size_t size, void *out) {
    pgo_buffer_bytes(out, text, size);
    return 0;
}

static void add_json(struct job *job, const char *name, const json_t *value) {
    struct pgo_buffer bytes = {0};
    json_dump_callback(value, append_json, &bytes, JSON_COMPACT);
    pgo_page_add(&job->page, name, &bytes);
}

static void add_sources(struct job *job, struct pgo_report_outcome *outcome) {
    json_auto_t *files = json_array();
    PGO_FOREACH (excerpt, job->sources.excerpts) {
        g_autofree char *path = g_utf8_make_valid(excerpt->path->text, -1);
        json_array_append_new(files, json_pack("{ss sb sb}", "path", path, "found", excerpt->is_found,
                                               "newer", excerpt->is_newer));
        pgo_page_add(&job->page, "source", &excerpt->text);
        outcome->files++;
        outcome->files_found += excerpt->is_found;
    }
    json_auto_t *index = json_pack("{sO si}", "files", files, "chapter_size", FUNCTIONS_PER_CHAPTER);
    add_json(job, "index", index);
}

/* The two arrangements of the samples take a thread each. */
static struct pgo_error *arrange(void *context, size_t index, G_GNUC_UNUSED unsigned worker) {
    struct job *job = context;
    const struct pgo_report *report = job->report;
    if (index == 0)
        pgo_catalog_init(&job->catalog, report->given, report->fitted);
    else
        pgo_stacks_init(&job->stacks, report->given[PGO_BASE], report->given[PGO_TEST]);
    return NULL;
}

struct pgo_error *pgo_report_write(const struct pgo_report *report, const char *path,
                                   struct pgo_report_outcome *ret) {
    PGO_GUARD(job_deinit) struct job job = {.report = report};
    PGO_TRY(pgo_parallel_for(&report->parallel, NULL, 2, arrange, &job));
    if (report->fitted[PGO_TEST])
        PGO_TRY(pgo_sources_init(&job.sources, &job.catalog, report->code, &report->source));
    *ret = (struct pgo_report_outcome){0};
    PGO_FOREACH (function, job.catalog.entries)
        ret->functions += (*function)->is_listed;

    add_json(&job, "facts", report->facts);
    add_stacks(&job);
    add_chapters(&job);
    add_sources(&job, ret);
    return pgo_page_write(&job.page, path, &report->parallel);
}

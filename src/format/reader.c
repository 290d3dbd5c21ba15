/* What reading has in common between formats. */
#include "format/codec.h"
#include "format/kinds.h"
#include "profile/algebra.h"
#include "profile/tags.h"

enum { ENTRIES_PER_TASK = 16 };

/* The entries that are still to be fetched, in a chain per name. */
struct pgo_fetch_index {
    GHashTable *first;              /* from a name to an entry */
    const struct pgo_entry *next[]; /* by the entry's number */
};

struct pgo_error *pgo_reader_create(struct pgo_names *names, const char *path,
                                    const struct pgo_parallel *parallel, struct pgo_reader **ret) {
    PGO_GUARD(pgo_file_deinit) struct pgo_file file;
    PGO_TRY(pgo_file_init(&file, path));
    return pgo_reader_create_over(names, &file, parallel, ret);
}

struct pgo_error *pgo_reader_create_over(struct pgo_names *names, const struct pgo_file *file,
                                         const struct pgo_parallel *parallel, struct pgo_reader **ret) {
    PGO_OWNED(pgo_reader) *reader = g_new0(struct pgo_reader, 1);
    reader->names = names;
    reader->file = pgo_file_share(file);
    reader->contents.file_size = reader->file.size;
    /* What the compiler assumes of a format that does not say. */
    reader->contents.traits.unique_suffixes = true;
    PGO_TRY(pgo_format_of_file(&reader->file, &reader->contents.format));
    PGO_TRY(pgo_format_expect_samples(reader->contents.format, file->path));
    PGO_TRY(reader->contents.format->open(reader, parallel));
    *ret = g_steal_pointer(&reader);
    return NULL;
}

void pgo_reader_destroy(struct pgo_reader *reader) {
    if (!reader)
        return;
    if (reader->fetch_index)
        g_hash_table_unref(reader->fetch_index->first);
    PGO_FREE(reader->contents.entries);
    PGO_FREE(reader->contents.sections);
    PGO_FREE(reader->contents.tags);
    PGO_FREE(reader->qualified_tags);
    pgo_arena_deinit(&reader->arena);
    pgo_file_deinit(&reader->file);
    g_free(reader);
}

const struct pgo_contents *pgo_reader_contents(const struct pgo_reader *reader) {
    return &reader->contents;
}

void pgo_reader_qualify_names(struct pgo_reader *reader) {
    if (reader->contents.format->qualify_names)
        reader->contents.format->qualify_names(reader);
}

/* Text may repeat an inlinee with another checksum, so the result may need pgo_samples_settle(). */
static struct pgo_error *read_entry(const struct pgo_reader *reader, const struct pgo_entry *entry,
                                    struct pgo_arena *arena, struct pgo_samples *ret) {
    *ret = (struct pgo_samples){.name = entry->name};
    return reader->contents.format->read(reader, entry, arena, ret);
}

struct pgo_error *pgo_reader_read_symbols(const struct pgo_reader *reader, pgo_name_list *symbols) {
    const struct pgo_format *format = reader->contents.format;
    return format->read_symbols ? format->read_symbols(reader, symbols) : NULL;
}

void pgo_reader_list_names(const struct pgo_reader *reader, pgo_name_list *names) {
    if (reader->contents.format->list_names)
        reader->contents.format->list_names(reader, names);
}

struct stream {
    const struct pgo_reader *reader;
    pgo_samples_visitor *visit;
    void *context;
    struct pgo_arena *scratches; /* one for each worker */
};

static struct pgo_error *visit_entries(void *context, struct pgo_span span, unsigned worker) {
    const struct stream *stream = context;
    /* A copy, because the workers' arenas share a cache line. */
    struct pgo_arena scratch = stream->scratches[worker];
    struct pgo_error *error = NULL;
    for (size_t i = span.first; !error && i < span.end; i++) {
        struct pgo_samples samples;
        pgo_arena_reset(&scratch);
        error = read_entry(stream->reader, &stream->reader->contents.entries.at[i], &scratch, &samples);
        if (!error && stream->visit)
            stream->visit(stream->context, i, &samples, worker);
    }
    stream->scratches[worker] = scratch;
    return error;
}

struct pgo_error *pgo_reader_visit(const struct pgo_reader *reader, const struct pgo_parallel *parallel,
                                   struct pgo_arena *scratches, pgo_samples_visitor *visit, void *context) {
    return pgo_parallel_for_spans(parallel, "reading", reader->contents.entries.len, ENTRIES_PER_TASK,
                                  visit_entries, &(struct stream){reader, visit, context, scratches});
}

/* What a thread reads functions into. */
struct store {
    struct pgo_arena arena;
    struct pgo_arena scratch; /* for one of several entries of a function */
    pgo_conflicts conflicts;
};

static void hand_over(struct store *store, struct pgo_profile *profile) {
    pgo_arena_adopt(&profile->arena, &store->arena);
    pgo_arena_deinit(&store->scratch);
    pgo_profile_take_conflicts(profile, &store->conflicts);
}

static struct pgo_error *read_settled(const struct pgo_reader *reader, const struct pgo_entry *entry,
                                      struct pgo_arena *arena, pgo_conflicts *conflicts,
                                      struct pgo_samples *ret) {
    PGO_TRY(read_entry(reader, entry, arena, ret));
    /* Now, while it is in the cache. */
    if (reader->contents.traits.probes)
        pgo_samples_settle(arena, ret, conflicts);
    return NULL;
}

static void keep_context(struct pgo_arena *arena, struct pgo_context *context) {
    context->at = pgo_arena_copy(arena, context->at, context->len * sizeof *context->at);
}

/* Reading every function */

struct load {
    const struct pgo_reader *reader;
    struct pgo_profile *profile;
    struct pgo_function *functions; /* by the number of its first entry */
    uint32_t *repeats;    /* by an entry's number: that of another of the same function, or 0 at the last */
    struct store *stores; /* one for each worker */
    pgo_samples_visitor *visit;
    void *context;
};

/* Gives the profile a blank function for each that the entries name, and chains those that repeat one. */
static void enrol(struct load *load) {
    pgo_entries entries = load->reader->contents.entries;
    for (uint32_t i = 0; i < entries.len; i++) {
        load->functions[i] =
            (struct pgo_function){.context = entries.at[i].context, .samples.name = entries.at[i].name};
        size_t first = pgo_profile_insert(load->profile, &load->functions[i]) - load->functions;
        if (first != i) {
            load->repeats[i] = load->repeats[first];
            load->repeats[first] = i;
        }
    }
}

static struct pgo_error *sum_entries(const struct load *load, size_t first, struct store *store,
                                     struct pgo_samples *ret) {
    const struct pgo_entry *entries = load->reader->contents.entries.at;
    if (!load->repeats[first])
        return read_settled(load->reader, &entries[first], &store->arena, &store->conflicts, ret);
    *ret = (struct pgo_samples){.name = entries[first].name};
    size_t next = first;
    do {
        struct pgo_samples term;
        pgo_arena_reset(&store->scratch);
        PGO_TRY(read_settled(load->reader, &entries[next], &store->scratch, &store->conflicts, &term));
        pgo_samples_add_ranked(&store->arena, ret, &term, (struct pgo_term){.weight = 1, .precedence = 1});
        next = load->repeats[next];
    } while (next);
    pgo_samples_settle(&store->arena, ret, &store->conflicts);
    return NULL;
}

static struct pgo_error *load_function(const struct load *load, size_t index, struct store *store,
                                       unsigned worker) {
    struct pgo_function *function = load->profile->functions.at[index];
    struct pgo_samples samples;
    PGO_TRY(sum_entries(load, function - load->functions, store, &samples));
    if (load->visit) {
        load->visit(load->context, index, &samples, worker);
        function->samples.total = samples.total;
        function->samples.head = samples.head;
        pgo_arena_reset(&store->arena);
    } else {
        function->samples = samples;
        keep_context(&store->arena, &function->context);
    }
    return NULL;
}

static struct pgo_error *load_functions(void *context, struct pgo_span span, unsigned worker) {
    const struct load *load = context;
    struct store store = load->stores[worker];
    struct pgo_error *error = NULL;
    for (size_t i = span.first; !error && i < span.end; i++)
        error = load_function(load, i, &store, worker);
    load->stores[worker] = store;
    return error;
}

struct pgo_error *pgo_reader_load(const struct pgo_reader *reader, const struct pgo_parallel *parallel,
                                  pgo_samples_visitor *visit, void *context, struct pgo_profile **ret) {
    const struct pgo_parallel fitted = pgo_parallel_for_input(parallel, reader->file.size);
    PGO_OWNED(pgo_profile) *profile = pgo_profile_create(reader->names);
    profile->traits = reader->contents.traits;
    pgo_tags_add(&profile->tags, reader->contents.tags);
    uint32_t count = reader->contents.entries.len;
    unsigned workers = pgo_parallel_workers(&fitted);
    g_autofree struct store *stores = g_new0(struct store, workers);
    g_autofree uint32_t *repeats = g_new0(uint32_t, count);
    struct load load = {reader,  profile, pgo_arena_alloc(&profile->arena, count * sizeof *load.functions),
                        repeats, stores,  visit,
                        context};
    enrol(&load);
    struct pgo_error *error = pgo_parallel_for_spans(&fitted, "reading", profile->functions.len,
                                                     ENTRIES_PER_TASK, load_functions, &load);
    for (unsigned i = 0; i < workers; i++)
        hand_over(&stores[i], profile);
    PGO_TRY(error);
    PGO_TRY(pgo_reader_read_symbols(reader, &profile->symbols));
    *ret = g_steal_pointer(&profile);
    return NULL;
}

struct pgo_error *pgo_reader_read_all(const struct pgo_reader *reader, const struct pgo_parallel *parallel,
                                      struct pgo_profile **ret) {
    return pgo_reader_load(reader, parallel, NULL, NULL, ret);
}

struct pgo_error *pgo_profile_read_file(struct pgo_names *names, const struct pgo_file *file,
                                        const struct pgo_parallel *parallel, const struct pgo_format **format,
                                        struct pgo_profile **ret) {
    PGO_OWNED(pgo_reader) *reader = NULL;
    PGO_TRY(pgo_reader_create_over(names, file, parallel, &reader));
    if (format)
        *format = reader->contents.format;
    return pgo_reader_read_all(reader, parallel, ret);
}

/* Reading single functions */

static struct pgo_fetch_index *index_entries(struct pgo_reader *reader) {
    pgo_entries entries = reader->contents.entries;
    struct pgo_fetch_index *index =
        pgo_arena_alloc(&reader->arena, sizeof *index + entries.len * sizeof *index->next);
    index->first = g_hash_table_new(NULL, NULL);
    for (uint32_t i = entries.len; i-- > 0;) {
        index->next[i] = g_hash_table_lookup(index->first, entries.at[i].name);
        g_hash_table_insert(index->first, (void *)entries.at[i].name, &entries.at[i]);
    }
    return index;
}

struct pgo_error *pgo_reader_fetch(struct pgo_reader *reader, const struct pgo_name *name,
                                   struct pgo_profile *profile) {
    struct pgo_fetch_index *index = reader->fetch_index = reader->fetch_index ?: index_entries(reader);
    if (pgo_names_has_guids(reader->names) && !g_hash_table_contains(index->first, name))
        name = pgo_names_intern_guid(reader->names, pgo_name_guid(name));
    const struct pgo_entry *entry = g_hash_table_lookup(index->first, name);
    g_hash_table_remove(index->first, name);
    profile->traits = reader->contents.traits;

    struct store store = {0};
    PGO_VECTOR(struct pgo_function) functions = {0};
    struct pgo_error *error = NULL;
    for (; entry && !error; entry = index->next[entry - reader->contents.entries.at]) {
        struct pgo_function function = {.context = entry->context};
        keep_context(&store.arena, &function.context);
        error = read_settled(reader, entry, &store.arena, &store.conflicts, &function.samples);
        PGO_PUSH_IN(&store.arena, functions, function);
    }
    hand_over(&store, profile);
    if (!error)
        pgo_profile_take_in(profile, functions.at, functions.len);
    return error;
}

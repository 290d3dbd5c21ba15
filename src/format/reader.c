/* What reading has in common between formats. */
#include "format/codec.h"
#include "profile/algebra.h"

enum { ENTRIES_PER_TASK = 16 };

/* The entries that are still to be fetched, in a chain per name. */
struct pgo_fetch_index {
    GHashTable *first;              /* from a name to an entry */
    const struct pgo_entry *next[]; /* by the entry's number */
};

struct pgo_error *pgo_reader_create(struct pgo_names *names, const char *path,
                                    const struct pgo_parallel *parallel, struct pgo_reader **ret) {
    PGO_OWNED(pgo_reader) *reader = g_new0(struct pgo_reader, 1);
    reader->names = names;
    PGO_TRY(pgo_file_init(&reader->file, path));
    reader->contents.file_size = reader->file.size;
    /* What the compiler assumes of a format that does not say. */
    reader->contents.traits.unique_suffixes = true;
    PGO_TRY(pgo_format_of_file(&reader->file, &reader->contents.format));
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
    pgo_arena_deinit(&reader->arena);
    pgo_file_deinit(&reader->file);
    g_free(reader);
}

const struct pgo_contents *pgo_reader_contents(const struct pgo_reader *reader) {
    return &reader->contents;
}

struct pgo_error *pgo_reader_read(const struct pgo_reader *reader, const struct pgo_entry *entry,
                                  struct pgo_arena *arena, struct pgo_samples *ret) {
    *ret = (struct pgo_samples){.name = entry->name};
    return reader->contents.format->read(reader, entry, arena, ret);
}

struct pgo_error *pgo_reader_read_symbols(const struct pgo_reader *reader, pgo_name_list *symbols) {
    const struct pgo_format *format = reader->contents.format;
    return format->read_symbols ? format->read_symbols(reader, symbols) : NULL;
}

struct stream {
    const struct pgo_reader *reader;
    pgo_entry_visitor *visit;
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
        error = pgo_reader_read(stream->reader, &stream->reader->contents.entries.at[i], &scratch, &samples);
        if (!error && stream->visit)
            stream->visit(stream->context, i, &samples, &scratch, worker);
    }
    stream->scratches[worker] = scratch;
    return error;
}

struct pgo_error *pgo_reader_visit(const struct pgo_reader *reader, const struct pgo_parallel *parallel,
                                   struct pgo_arena *scratches, pgo_entry_visitor *visit, void *context) {
    return pgo_parallel_for_spans(parallel, "reading", reader->contents.entries.len, ENTRIES_PER_TASK,
                                  visit_entries, &(struct stream){reader, visit, context, scratches});
}

/* What a thread reads functions into. */
struct store {
    struct pgo_arena arena;
    pgo_conflicts conflicts;
};

static struct pgo_error *load_function(const struct pgo_reader *reader, const struct pgo_entry *entry,
                                       struct store *store, struct pgo_function *ret) {
    struct pgo_context context = entry->context;
    ret->context = (struct pgo_context){
        pgo_arena_copy(&store->arena, context.at, context.len * sizeof *context.at), context.len};
    PGO_TRY(pgo_reader_read(reader, entry, &store->arena, &ret->samples));
    /* Now, while it is in the cache. */
    if (reader->contents.traits.probes)
        pgo_samples_settle(&store->arena, &ret->samples, &store->conflicts);
    return NULL;
}

static void hand_over(struct store *store, struct pgo_profile *profile) {
    pgo_arena_adopt(&profile->arena, &store->arena);
    pgo_profile_take_conflicts(profile, &store->conflicts);
}

struct load {
    const struct pgo_reader *reader;
    struct pgo_function *functions; /* one for each entry */
    struct store *stores;           /* one for each worker */
};

static struct pgo_error *load_entries(void *context, struct pgo_span span, unsigned worker) {
    const struct load *load = context;
    struct store store = load->stores[worker];
    struct pgo_error *error = NULL;
    for (size_t i = span.first; !error && i < span.end; i++)
        error =
            load_function(load->reader, &load->reader->contents.entries.at[i], &store, &load->functions[i]);
    load->stores[worker] = store;
    return error;
}

struct pgo_error *pgo_reader_read_all(const struct pgo_reader *reader, const struct pgo_parallel *parallel,
                                      struct pgo_profile **ret) {
    PGO_OWNED(pgo_profile) *profile = pgo_profile_create(reader->names);
    profile->traits = reader->contents.traits;
    uint32_t count = reader->contents.entries.len;
    unsigned workers = pgo_parallel_workers(parallel);
    g_autofree struct store *stores = g_new0(struct store, workers);
    struct load load = {reader, pgo_arena_alloc(&profile->arena, count * sizeof *load.functions), stores};
    struct pgo_error *error =
        pgo_parallel_for_spans(parallel, "reading", count, ENTRIES_PER_TASK, load_entries, &load);
    for (unsigned i = 0; i < workers; i++)
        hand_over(&stores[i], profile);
    PGO_TRY(error);
    PGO_TRY(pgo_reader_read_symbols(reader, &profile->symbols));
    pgo_profile_take_in(profile, load.functions, count);
    *ret = g_steal_pointer(&profile);
    return NULL;
}

struct pgo_error *pgo_profile_read(struct pgo_names *names, const char *path,
                                   const struct pgo_parallel *parallel, const struct pgo_format **format,
                                   struct pgo_profile **ret) {
    PGO_OWNED(pgo_reader) *reader = NULL;
    PGO_TRY(pgo_reader_create(names, path, parallel, &reader));
    if (format)
        *format = reader->contents.format;
    return pgo_reader_read_all(reader, parallel, ret);
}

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
    if (!g_hash_table_contains(index->first, name))
        name = pgo_names_intern_guid(reader->names, pgo_name_guid(name));
    const struct pgo_entry *entry = g_hash_table_lookup(index->first, name);
    g_hash_table_remove(index->first, name);
    profile->traits = reader->contents.traits;

    struct store store = {0};
    PGO_VECTOR(struct pgo_function) functions = {0};
    struct pgo_error *error = NULL;
    for (; entry && !error; entry = index->next[entry - reader->contents.entries.at]) {
        PGO_PUSH_IN(&store.arena, functions, (struct pgo_function){0});
        error = load_function(reader, entry, &store, &functions.at[functions.len - 1]);
    }
    hand_over(&store, profile);
    if (!error)
        pgo_profile_take_in(profile, functions.at, functions.len);
    return error;
}

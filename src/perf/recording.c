#include "perf/reader.h"

static bool starts_with(const struct pgo_file *file, const char *magic) {
    return file->size >= strlen(magic) && memcmp(file->bytes, magic, strlen(magic)) == 0;
}

static struct pgo_error *skim(struct pgo_recording *recording) {
    const struct pgo_file *file = &recording->file;
    if (file->size == 0)
        return pgo_error_advise(pgo_error_create("%s: the recording is empty", file->path),
                                "record again, with `perf record -b`");
    if (starts_with(file, "PERFILE2"))
        return pgo_perf_data_skim(recording);
    if (starts_with(file, "2ELIFREP"))
        return pgo_error_advise(pgo_error_create("%s: recorded on a big-endian machine", file->path),
                                "pgokit profiles x86-64 programs only");
    return pgo_perf_script_skim(recording);
}

static int earliest_first(const void *left, const void *right) {
    const struct pgo_change *a = left, *b = right;
    return PGO_COMPARE(a->time, b->time) ?: PGO_COMPARE(a->serial, b->serial);
}

struct pgo_error *pgo_recording_open(const char *path, struct pgo_recording **ret) {
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return pgo_error_advise(
            pgo_error_create("%s: a folder, not a recording", path),
            "name the files in it; if `perf record --threads` made it, " PGO_CONVERT_REMEDY);
    PGO_OWNED(pgo_recording) *recording = g_new0(struct pgo_recording, 1);
    recording->file_index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    PGO_TRY(pgo_file_init(&recording->file, path));
    PGO_TRY(skim(recording));
    /* perf writes each processor's records in batches, so the file is not in order of time. */
    PGO_SORT(recording->changes, earliest_first);
    *ret = g_steal_pointer(&recording);
    return NULL;
}

void pgo_recording_destroy(struct pgo_recording *recording) {
    if (!recording)
        return;
    if (recording->reader)
        recording->destroy_reader(recording->reader);
    PGO_FOREACH (file, recording->files)
        g_free(file->path);
    PGO_FREE(recording->files);
    PGO_FOREACH (event, recording->events)
        g_free(event->name);
    PGO_FREE(recording->events);
    PGO_FOREACH (note, recording->notes)
        g_free(*note);
    PGO_FREE(recording->notes);
    PGO_FREE(recording->changes);
    PGO_FREE(recording->cuts);
    g_hash_table_unref(recording->file_index);
    pgo_file_deinit(&recording->file);
    g_free(recording);
}

static void evict_chunk(const struct pgo_recording *recording, size_t chunk) {
    const size_t *cut = &recording->cuts.at[chunk];
    pgo_file_evict(&recording->file, cut[0], cut[1] - cut[0]);
}

void pgo_recording_cut(struct pgo_recording *recording, size_t position) {
    PGO_PUSH(recording->cuts, position);
    if (recording->cuts.len > 1)
        evict_chunk(recording, recording->cuts.len - 2);
}

void pgo_recording_add_change(struct pgo_recording *recording, struct pgo_change change) {
    change.serial = recording->changes.len;
    PGO_PUSH(recording->changes, change);
}

uint32_t pgo_recording_file(struct pgo_recording *recording, const char *path, size_t path_len,
                            struct pgo_build_id build_id) {
    g_autofree char *name = g_strndup(path, path_len);
    /* The kernel's mark on a file that was replaced while it was mapped. */
    if (g_str_has_suffix(name, " (deleted)"))
        name[strlen(name) - strlen(" (deleted)")] = '\0';

    g_autofree char *key = g_strconcat(pgo_build_id_text(&build_id).text, " ", name, NULL);
    void *known;
    if (g_hash_table_lookup_extended(recording->file_index, key, NULL, &known))
        return GPOINTER_TO_UINT(known);
    g_hash_table_insert(recording->file_index, g_steal_pointer(&key), GUINT_TO_POINTER(recording->files.len));
    PGO_PUSH(recording->files, (struct pgo_mapped_file){g_steal_pointer(&name), build_id});
    return recording->files.len - 1;
}

struct pgo_error *pgo_recording_read_chunk(const struct pgo_recording *recording, size_t chunk,
                                           pgo_sample_visitor *visit, void *context) {
    const size_t *cut = &recording->cuts.at[chunk];
    struct pgo_error *error = recording->read_samples(recording, cut[0], cut[1], visit, context);
    evict_chunk(recording, chunk);
    return error;
}

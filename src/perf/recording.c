#include "base/saturate.h"
#include "perf/reader.h"

static const struct {
    const char *magic, *name;
} compressors[] = {{"\x1f\x8b", "gzip"}, {"\x28\xb5\x2f\xfd", "zstd"}, {"\3757zXZ", "xz"}};

static bool starts_with(const struct pgo_file *file, const char *magic) {
    return file->size >= strlen(magic) && memcmp(file->bytes, magic, strlen(magic)) == 0;
}

static struct pgo_error *skim(struct pgo_recording *recording, const struct pgo_skim_options *options) {
    const struct pgo_file *file = &recording->file;
    if (file->size == 0)
        return pgo_error_advise(pgo_error_create("%s: the recording is empty", file->path),
                                "record again, with `pgokit record` or `perf record -b`");
    if (starts_with(file, "PERFILE2"))
        return pgo_perf_data_skim(recording, options->may_preview);
    if (starts_with(file, "2ELIFREP"))
        return pgo_error_advise(pgo_error_create("%s: recorded on a big-endian machine", file->path),
                                "pgokit profiles little-endian x86-64 and AArch64 programs only");
    for (size_t i = 0; i < G_N_ELEMENTS(compressors); i++)
        if (starts_with(file, compressors[i].magic))
            return pgo_error_advise(
                pgo_error_create("%s: compressed with %s", file->path, compressors[i].name),
                "unpack it, or pipe it in: `%s -dc FILE | pgokit gen - ...`", compressors[i].name);
    return pgo_perf_script_skim(recording, options->parallel);
}

struct pgo_error *pgo_recording_open(struct pgo_file *opened, const struct pgo_skim_options *options,
                                     struct pgo_recording **ret) {
    PGO_OWNED(pgo_recording) *recording = g_new0(struct pgo_recording, 1);
    recording->file_index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    recording->file = *opened;
    *opened = (struct pgo_file){0};
    PGO_TRY(skim(recording, options));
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
    g_hash_table_unref(recording->file_index);
    pgo_file_deinit(&recording->file);
    g_free(recording);
}

void pgo_recording_add_change(struct pgo_recording *recording, struct pgo_change change) {
    change.serial = recording->changes.len;
    PGO_PUSH(recording->changes, change);
}

static int earliest_first(const void *left, const void *right) {
    const struct pgo_change *a = left, *b = right;
    return PGO_COMPARE(a->time, b->time) ?: PGO_COMPARE(a->serial, b->serial);
}

void pgo_recording_sort_changes(struct pgo_recording *recording) {
    PGO_SORT(recording->changes, earliest_first);
}

static uint32_t index_of_file(struct pgo_recording *recording, const char *path,
                              struct pgo_build_id build_id) {
    g_autofree char *key = g_strconcat(pgo_build_id_text(&build_id).text, " ", path, NULL);
    void *known;
    if (g_hash_table_lookup_extended(recording->file_index, key, NULL, &known))
        return GPOINTER_TO_UINT(known);
    g_hash_table_insert(recording->file_index, g_steal_pointer(&key), GUINT_TO_POINTER(recording->files.len));
    /* The kernel's mark on a file that was replaced while it was mapped. */
    size_t len = strlen(path) - (g_str_has_suffix(path, " (deleted)") ? strlen(" (deleted)") : 0);
    PGO_PUSH(recording->files, (struct pgo_mapped_file){.path = g_strndup(path, len), .build_id = build_id});
    return recording->files.len - 1;
}

/* The name of the kernel's own mapping ends with a symbol, whose address stands in place of the file offset.
 * False for a module, and where kptr_restrict hid the address. */
static bool anchor_kernel(const char *name, struct pgo_window *window) {
    uint64_t address = window->file_offset, end = pgo_saturating_add(window->start, window->size);
    for (size_t i = 0; i < PGO_KERNEL_ANCHORS; i++) {
        if (g_str_has_suffix(name, pgo_kernel_anchors[i].symbol) && address && address < end) {
            *window = (struct pgo_window){.start = address,
                                          .size = MIN(end - address, (uint64_t)PGO_KERNEL_MAX_SIZE),
                                          .file_offset = pgo_kernel_anchors[i].base};
            return true;
        }
    }
    return false;
}

/* `perf inject --jit` makes up a file for each function that was compiled at run time. */
static bool is_jit_code(const char *path) {
    return strstr(path, "/jitted-") && g_str_has_suffix(path, ".so");
}

void pgo_recording_describe_mapping(struct pgo_recording *recording, const struct pgo_mapping *mapping,
                                    struct pgo_change *change) {
    g_autofree char *path = g_strndup(mapping->path.at, pgo_text_len(mapping->path));
    change->kind = PGO_CHANGE_MAP;
    change->file = PGO_NOT_CODE;
    if (change->pid == PGO_KERNEL_PID) {
        if (anchor_kernel(path, &change->window))
            change->file = index_of_file(recording, PGO_KERNEL_PATH, mapping->build_id);
    } else if (mapping->is_code && !is_jit_code(path)) {
        change->file = index_of_file(recording, path, mapping->build_id);
    }
}

void pgo_recording_note(struct pgo_recording *recording, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    PGO_PUSH(recording->notes, g_strconcat(recording->file.path, ": ", text, NULL));
}

void pgo_recording_note_cut(struct pgo_recording *recording) {
    struct pgo_gaps *gaps = &recording->gaps;
    gaps->is_cut_short = true;
    g_autofree char *used = g_format_size(gaps->whole_bytes);
    g_autofree char *rest = g_format_size(gaps->expected_bytes - gaps->whole_bytes);
    /* Rounded down, so that a loss never reads as 100%. */
    unsigned permille = (unsigned)(1000 * (double)gaps->whole_bytes / (double)gaps->expected_bytes);
    pgo_recording_note(recording, "cut short: used the %s of whole records (%u.%u%%); lost at least %s", used,
                       permille / 10, permille % 10, rest);
}

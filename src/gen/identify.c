#include "gen/identify.h"

#include "gen/vetting.h"

enum { LISTED_FILES = 5 };

static struct pgo_error *claim_files(pgo_subjects subjects, uint32_t index, struct pgo_recorded_files files,
                                     uint32_t *owners) {
    struct pgo_subject *subject = &subjects.at[index];
    /* The kernel records the file that a symbolic link leads to. */
    g_autofree char *real_path = realpath(subject->path, NULL);
    const struct pgo_mapped_file *other_build = NULL;
    bool found = false;
    for (uint32_t i = 0; i < files.len; i++) {
        const struct pgo_mapped_file *file = &files.at[i];
        const char *name = basename(file->path);
        bool has_id = pgo_build_id_is_known(&file->build_id);
        bool is_same_path = real_path && strcmp(file->path, real_path) == 0;
        bool is_same_name =
            strcmp(name, basename(subject->path)) == 0 ||
            (real_path && strcmp(name, basename(real_path)) == 0) ||
            (strcmp(file->path, PGO_KERNEL_PATH) == 0 && pgo_elf_is_kernel(&subject->binary->elf));
        if (has_id ? pgo_build_id_equal(&file->build_id, &subject->build_id) : is_same_name) {
            if (owners[i] == PGO_NO_OWNER || is_same_path)
                owners[i] = index;
            found = true;
            subject->is_unverified |= !has_id || file->is_doubtful;
        } else if (is_same_name) {
            other_build = file;
        }
    }
    if (other_build && !found)
        return pgo_error_advise(
            pgo_error_create("%s: not the recorded binary: its build id is %s, but %s recorded %s with %s",
                             subject->path, pgo_build_id_text(&subject->build_id).text, files.source,
                             other_build->path, pgo_build_id_text(&other_build->build_id).text),
            PGO_WRONG_BINARY_REMEDY);
    subject->is_mapped |= found;
    return NULL;
}

struct pgo_error *pgo_identify_named(pgo_subjects subjects, struct pgo_recorded_files files,
                                     uint32_t *owners) {
    for (uint32_t i = 0; i < files.len; i++)
        owners[i] = PGO_NO_OWNER;
    for (uint32_t i = 0; i < subjects.len; i++)
        PGO_TRY(claim_files(subjects, i, files, owners));
    return NULL;
}

/* A build id never looks like a path with a space before it. */
static char *key_of(const char *path, const struct pgo_build_id *id) {
    return pgo_build_id_is_known(id) ? g_strdup(pgo_build_id_text(id).text) : g_strconcat(" ", path, NULL);
}

void pgo_identify_all(pgo_subjects *subjects, GHashTable *known, struct pgo_recorded_files files,
                      uint32_t *owners) {
    for (uint32_t i = 0; i < files.len; i++) {
        const struct pgo_mapped_file *file = &files.at[i];
        char *key = key_of(file->path, &file->build_id);
        void *index;
        if (!g_hash_table_lookup_extended(known, key, NULL, &index)) {
            index = GUINT_TO_POINTER(subjects->len);
            PGO_PUSH(*subjects,
                     (struct pgo_subject){g_strdup(file->path), file->build_id, .is_mapped = true});
        }
        g_hash_table_insert(known, key, index);
        owners[i] = GPOINTER_TO_UINT(index);
        subjects->at[owners[i]].is_unverified |= !pgo_build_id_is_known(&file->build_id) || file->is_doubtful;
    }
}

static int by_start(const void *left, const void *right) {
    const struct pgo_window *a = left, *b = right;
    return PGO_COMPARE(a->start, b->start) ?: PGO_COMPARE(a->owner, b->owner);
}

/* `perf script` prints no mappings unless asked to. Only a binary with fixed addresses can do without. */
struct pgo_history *pgo_identify_at_link_addresses(pgo_subjects subjects) {
    PGO_LOCAL_VECTOR(struct pgo_window, windows);
    for (uint32_t i = 0; i < subjects.len; i++) {
        subjects.at[i].is_mapped = subjects.at[i].is_unverified = true;
        PGO_FOREACH (segment, subjects.at[i].binary->elf.segments)
            if (segment->file_offset + segment->size < PGO_OFFSET_LIMIT)
                PGO_PUSH(windows, (struct pgo_window){segment->vaddr, segment->size, segment->file_offset,
                                                      .owner = i});
    }
    PGO_SORT(windows, by_start);
    uint64_t end = 0;
    PGO_FILTER(window, windows, window->start >= end && (end = window->start + window->size));
    return pgo_history_create_fixed((struct pgo_view){windows.at, windows.len});
}

static bool is_kernel_code(const char *path) {
    return path[0] != '/' || path[1] == '/' || strstr(basename(path), ".ko");
}

char *pgo_recorded_files_describe(struct pgo_recorded_files files) {
    g_autoptr(GString) listed = g_string_new(NULL);
    unsigned count = 0;
    /* Programs first, as they are likelier to be what the user meant than the libraries are. */
    for (int libraries = 0; libraries <= 1; libraries++)
        PGO_FOREACH (file, files)
            if (!is_kernel_code(file->path) && (strstr(basename(file->path), ".so") != NULL) == libraries &&
                count++ < LISTED_FILES)
                g_string_append_printf(listed, "%s%s", listed->len ? ", " : "", file->path);
    if (count > LISTED_FILES)
        g_string_append_printf(listed, " and %u more", count - LISTED_FILES);
    return g_strdup_printf("%s has %s", files.source, count ? listed->str : "no user code");
}

struct pgo_error *pgo_identify_absence(const struct pgo_subject *subject, const char *example) {
    return pgo_error_advise(
        pgo_error_create(
            "%s: not the recorded binary: no recorded file has its name or its build id (%s); %s",
            subject->path, pgo_build_id_text(&subject->build_id).text, example),
        PGO_WRONG_BINARY_REMEDY "; without build ids, the file must keep its recorded name");
}

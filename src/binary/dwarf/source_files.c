#include "binary/dwarf/source_files.h"

#include "binary/dwarf/line_header.h"

#include <dwarf.h>

struct entry {
    const char *path;
    uint64_t folder;
    const struct pgo_name *whole; /* made on first use */
};

typedef PGO_VECTOR(struct entry) entries;

struct pgo_source_files {
    const char *build_folder;
    entries folders, files;
};

/* Each list ends with an empty path. A file's is followed by its folder, its time and its size. */
static void read_old_entries(struct pgo_cursor *in, bool are_files, entries *list) {
    PGO_PUSH(*list, (struct entry){0});
    for (const char *path; *(path = pgo_cursor_string(in, NULL));) {
        PGO_PUSH(*list, (struct entry){path, .folder = are_files ? pgo_cursor_uleb(in) : 0});
        for (int i = 0; are_files && i < 2; i++)
            pgo_cursor_uleb(in);
    }
}

/* From DWARF 5 on, a list starts with the content and the form of each field of its entries. */
static void read_entries(struct pgo_cursor *in, const struct pgo_cu *unit, struct pgo_dialect dialect,
                         entries *list) {
    struct {
        uint64_t content;
        struct pgo_form form;
    } fields[UINT8_MAX];
    const uint8_t field_count = pgo_cursor_u8(in);
    for (int i = 0; i < field_count; i++) {
        fields[i].content = pgo_cursor_uleb(in);
        fields[i].form = pgo_form_of(pgo_cursor_uleb(in), dialect);
        if (fields[i].form.width == 0)
            pgo_cursor_fail(in);
    }
    for (uint64_t count = pgo_cursor_uleb(in); count && field_count && !in->failed; count--) {
        struct entry entry = {0};
        for (int i = 0; i < field_count; i++) {
            const struct pgo_value value = pgo_value_read(in, fields[i].form, dialect);
            if (fields[i].content == DW_LNCT_path)
                entry.path = pgo_cu_string(unit, value);
            else if (fields[i].content == DW_LNCT_directory_index && value.meaning == PGO_MEANS_NUMBER)
                entry.folder = value.number;
        }
        PGO_PUSH(*list, entry);
    }
}

struct pgo_source_files *pgo_source_files_create(const struct pgo_cu *unit) {
    unit = unit->skeleton ?: unit;
    struct pgo_source_files *files = g_new0(struct pgo_source_files, 1);
    struct pgo_line_header header;
    struct pgo_error *error = pgo_line_header_read(pgo_line_table_of(unit), &header);
    if (error) {
        pgo_error_destroy(error);
    } else if (header.dialect.version >= 5) {
        read_entries(&header.files, unit, header.dialect, &files->folders);
        read_entries(&header.files, unit, header.dialect, &files->files);
    } else {
        read_old_entries(&header.files, false, &files->folders);
        read_old_entries(&header.files, true, &files->files);
    }
    /* From DWARF 5 on, folder 0 repeats the build's own, which the units that dwz makes may not name. */
    files->build_folder = *unit->build_folder || !files->folders.len ? unit->build_folder : files->folders.at[0].path ?: "";
    return files;
}

void pgo_source_files_destroy(struct pgo_source_files *files) {
    PGO_FREE(files->folders);
    PGO_FREE(files->files);
    g_free(files);
}

static char *resolve(const char *folder, const char *path) {
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
}

const struct pgo_name *pgo_source_files_path(struct pgo_source_files *files, uint64_t index,
                                             struct pgo_names *names) {
    if (index >= files->files.len)
        return NULL;
    struct entry *file = &files->files.at[index];
    if (file->path && !file->whole) {
        const bool has_folder = file->folder > 0 && file->folder < files->folders.len;
        g_autofree char *folder =
            resolve(files->build_folder, has_folder ? files->folders.at[file->folder].path ?: "" : "");
        g_autofree char *path = resolve(folder, file->path);
        file->whole = pgo_names_intern_string(names, path);
    }
    return file->whole;
}

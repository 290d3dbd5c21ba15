#include "binary/line_header.h"

#include <dwarf.h>

struct entry {
    const char *path;
    uint64_t folder;
};

typedef PGO_VECTOR(struct entry) entries;

struct pgo_error *pgo_line_header_read(struct pgo_cursor in, struct pgo_line_header *ret) {
    uint64_t size = pgo_cursor_u32(&in);
    ret->offset_size = size == DWARF3_LENGTH_64_BIT ? 8 : 4;
    in = pgo_cursor_slice(&in, ret->offset_size == 8 ? pgo_cursor_u64(&in) : size);
    ret->version = pgo_cursor_u16(&in);
    if (ret->version >= 5)
        pgo_cursor_u16(&in); /* the sizes of an address and of a segment */
    struct pgo_cursor fields = pgo_cursor_slice(&in, pgo_cursor_uint(&in, ret->offset_size));
    ret->instruction_size = pgo_cursor_u8(&fields);
    pgo_cursor_take(&fields, ret->version >= 4); /* operations per instruction */
    ret->default_is_statement = pgo_cursor_u8(&fields);
    ret->line_base = (int8_t)pgo_cursor_u8(&fields);
    ret->line_range = pgo_cursor_u8(&fields);
    ret->opcode_base = pgo_cursor_u8(&fields);
    ret->operand_counts = pgo_cursor_take(&fields, ret->opcode_base - 1);
    if (ret->version < 2 || ret->version > 5 || ret->line_range == 0)
        pgo_cursor_fail(&fields);
    ret->files = fields;
    ret->program = in;
    return pgo_cursor_check(&fields, "the header of a line table");
}

/* Each list ends with an empty path. A file's is followed by its folder, its time and its size. */
static void read_old_entries(struct pgo_cursor *in, bool are_files, entries *list) {
    PGO_PUSH(*list, (struct entry){are_files ? NULL : "", 0});
    for (const char *path; *(path = pgo_cursor_string(in, NULL));) {
        PGO_PUSH(*list, (struct entry){path, are_files ? pgo_cursor_uleb(in) : 0});
        for (int i = 0; are_files && i < 2; i++)
            pgo_cursor_uleb(in);
    }
}

/* A value is a string or a number; the other is NULL or 0. */
static struct entry read_value(struct pgo_cursor *in, uint64_t form, const struct pgo_line_header *header,
                               const struct pgo_path_sources *sources) {
    struct pgo_cursor strings = form == DW_FORM_strp ? sources->strings : sources->line_strings;
    switch (form) {
    case DW_FORM_string:
        return (struct entry){.path = pgo_cursor_string(in, NULL)};
    case DW_FORM_strp:
    case DW_FORM_line_strp:
        pgo_cursor_take(&strings, pgo_cursor_uint(in, header->offset_size));
        return (struct entry){.path = pgo_cursor_string(&strings, NULL)};
    case DW_FORM_udata:
        return (struct entry){.folder = pgo_cursor_uleb(in)};
    case DW_FORM_data1:
        return (struct entry){.folder = pgo_cursor_u8(in)};
    case DW_FORM_data2:
        return (struct entry){.folder = pgo_cursor_u16(in)};
    case DW_FORM_data16:
        pgo_cursor_take(in, 16);
        return (struct entry){0};
    default:
        pgo_cursor_fail(in);
        return (struct entry){0};
    }
}

/* From DWARF 5 on, a list starts with the meaning and the form of each field of its entries. */
static void read_entries(struct pgo_cursor *in, const struct pgo_line_header *header,
                         const struct pgo_path_sources *sources, entries *list) {
    uint8_t field_count = pgo_cursor_u8(in);
    const struct pgo_cursor first_field = *in;
    for (int i = 0; i < 2 * field_count; i++)
        pgo_cursor_uleb(in);
    for (uint64_t count = pgo_cursor_uleb(in); count && field_count && !in->failed; count--) {
        struct entry entry = {"", 0};
        struct pgo_cursor field = first_field;
        for (int i = 0; i < field_count; i++) {
            uint64_t meaning = pgo_cursor_uleb(&field);
            struct entry value = read_value(in, pgo_cursor_uleb(&field), header, sources);
            if (meaning == DW_LNCT_path && value.path)
                entry.path = value.path;
            else if (meaning == DW_LNCT_directory_index)
                entry.folder = value.folder;
        }
        PGO_PUSH(*list, entry);
    }
}

static char *resolve(const char *folder, const char *path) {
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
}

void pgo_line_header_list_files(const struct pgo_line_header *header, const struct pgo_path_sources *sources,
                                struct pgo_names *names, pgo_paths *files) {
    PGO_LOCAL(entries, folders);
    PGO_LOCAL(entries, listed);
    struct pgo_cursor in = header->files;
    if (header->version >= 5) {
        read_entries(&in, header, sources, &folders);
        read_entries(&in, header, sources, &listed);
    } else {
        read_old_entries(&in, false, &folders);
        read_old_entries(&in, true, &listed);
    }
    PGO_FOREACH (file, listed) {
        /* Folder 0 is the build's own. */
        bool has_folder = file->folder > 0 && file->folder < folders.len;
        g_autofree char *folder =
            resolve(sources->build_folder, has_folder ? folders.at[file->folder].path : "");
        g_autofree char *path = file->path ? resolve(folder, file->path) : NULL;
        PGO_PUSH(*files, path ? pgo_names_intern_string(names, path) : NULL);
    }
}

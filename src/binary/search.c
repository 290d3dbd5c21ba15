#include "binary/search.h"

#include "base/cursor.h"

#include <libdeflate.h>
#include <sys/utsname.h>

/* Binaries */

static enum pgo_verdict has_code(const struct pgo_elf *file, G_GNUC_UNUSED const void *context) {
    PGO_FOREACH (section, file->sections)
        if (section->flags & SHF_EXECINSTR)
            return PGO_FILE_FITS;
    /* One without a section table may still get that from its debug file. */
    return file->sections.len ? PGO_FILE_LACKS : PGO_FILE_FITS;
}

/* Without a build id, this machine's kernel is not taken for the recorded one. */
static bool find_kernel(struct pgo_finder *finder, const struct pgo_build_id *id,
                        struct pgo_finding *finding) {
    struct utsname system = {0};
    uname(&system);
    g_autofree char *built = g_strconcat("/lib/modules/", system.release, "/build/vmlinux", NULL);
    g_autofree char *shipped = g_strconcat("/usr/lib/debug/lib/modules/", system.release, "/vmlinux", NULL);
    const char *const paths[] = {"vmlinux", pgo_build_id_is_known(id) ? built : NULL, shipped, NULL};
    const char *const near[] = {".", "/usr/lib/debug/boot", "/boot", NULL};
    return pgo_finder_find(finder, &(struct pgo_query){*id, paths, near, .judge = has_code}, finding);
}

static bool find_program(struct pgo_finder *finder, const char *path, const struct pgo_build_id *id,
                         struct pgo_finding *finding) {
    g_autofree char *folder = g_path_get_dirname(path);
    /* Names such as "[vdso]" and "//anon" are not paths. */
    bool is_path = path[0] && path[0] != '[' && !g_str_has_prefix(path, "//");
    const char *const paths[] = {is_path ? path : NULL, NULL}, *const near[] = {folder, ".", NULL};
    return pgo_finder_find(finder, &(struct pgo_query){*id, paths, is_path ? near : NULL, .judge = has_code},
                           finding);
}

struct pgo_error *pgo_search_binary(struct pgo_finder *finder, const char *recorded_path,
                                    const struct pgo_build_id *id, char **ret) {
    PGO_GUARD(pgo_finding_deinit) struct pgo_finding finding = {0};
    bool is_kernel = strcmp(recorded_path, PGO_KERNEL_PATH) == 0;
    if (is_kernel ? find_kernel(finder, id, &finding) : find_program(finder, recorded_path, id, &finding)) {
        *ret = g_strdup(finding.elf.file.path);
        return NULL;
    }
    return pgo_error_advise(finding.objection ? pgo_error_create("%s: not the recorded binary: %s",
                                                                 recorded_path, finding.objection)
                                              : pgo_error_create("%s: not found", recorded_path),
                            "name the recorded %s with -b, or its folder with --debug-dir",
                            is_kernel ? "vmlinux" : "build");
}

/* Debug files */

/* What a section says of another file. */
struct link {
    const char *path; /* "" if there is no link */
    struct pgo_cursor rest;
};

static struct link read_link(const struct pgo_elf *elf, const char *name, size_t skipped) {
    const struct pgo_elf_section *section = pgo_elf_section(elf, name);
    const uint8_t *bytes = section ? section->bytes : elf->file.bytes;
    struct link link = {.rest = {.at = bytes, .end = bytes + (section ? section->size : 0)}};
    pgo_cursor_take(&link.rest, skipped);
    link.path = pgo_cursor_string(&link.rest, NULL);
    return link;
}

struct wanted_debug_file {
    const struct pgo_elf *binary;
    uint32_t checksum; /* of the whole file, for a binary without a build id */
    bool needs_dwarf;
};

static enum pgo_verdict judge_debug_file(const struct pgo_elf *file, const void *context) {
    const struct wanted_debug_file *wanted = context;
    if (!(wanted->needs_dwarf ? pgo_elf_has_dwarf(file) : pgo_elf_section(file, ".symtab") != NULL))
        return PGO_FILE_LACKS;
    return pgo_build_id_is_known(&wanted->binary->build_id) ||
                   libdeflate_crc32(0, file->file.bytes, file->file.size) == wanted->checksum
               ? PGO_FILE_FITS
               : PGO_FILE_OF_OTHER_BUILD;
}

/* The places are those of GDB's manual, "Debugging Information in Separate Files". */
static char **places_of_debug_file(const char *binary, const char *name) {
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_autofree char *hidden = g_build_filename(".debug", name, NULL);
    pgo_paths_add_beside(paths, binary, name);
    pgo_paths_add_beside(paths, binary, hidden);
    g_autofree char *real = realpath(binary, NULL), *folder = g_path_get_dirname(real ?: binary);
    g_autofree char *mirrored = g_build_filename("/usr/lib/debug", folder, name, NULL);
    g_strv_builder_add(paths, mirrored);
    return g_strv_builder_end(paths);
}

bool pgo_search_debug_file(struct pgo_finder *finder, const struct pgo_elf *binary,
                           struct pgo_finding *finding) {
    struct link link = read_link(binary, ".gnu_debuglink", 0);
    if (!*link.path && !pgo_build_id_is_known(&binary->build_id))
        return false;
    pgo_cursor_take(&link.rest, pgo_cursor_remaining(&link.rest) % sizeof(uint32_t)); /* padding */
    struct wanted_debug_file wanted = {binary, pgo_cursor_u32(&link.rest), .needs_dwarf = true};

    g_autofree char *own_name = g_path_get_basename(binary->file.path);
    g_autofree char *name = *link.path ? g_strdup(link.path) : g_strconcat(own_name, ".debug", NULL);
    g_auto(GStrv) paths = places_of_debug_file(binary->file.path, name);
    const struct pgo_query query = {binary->build_id, (const char *const *)paths, .judge = judge_debug_file,
                                    .context = &wanted};
    if (pgo_finder_find(finder, &query, finding))
        return true;
    wanted.needs_dwarf = false;
    return !pgo_elf_section(binary, ".symtab") && pgo_finder_find(finder, &query, finding);
}

/* Supplements */

enum { SUP_HEADER_SIZE = 3 /* a version, and whether this is the supplement (DWARF 5, section 7.3.6) */ };

/* In DWARF 5's form, the two files share a checksum. */
static struct pgo_build_id shared_checksum(struct link link) {
    uint64_t size = pgo_cursor_uleb(&link.rest);
    const void *bytes = pgo_cursor_take(&link.rest, size);
    return bytes ? pgo_build_id_of(bytes, size) : (struct pgo_build_id){0};
}

static enum pgo_verdict judge_supplement(const struct pgo_elf *file, const void *checksum) {
    if (!checksum)
        return PGO_FILE_FITS;
    struct link link = read_link(file, ".debug_sup", SUP_HEADER_SIZE);
    if (link.rest.failed || *link.path)
        return PGO_FILE_LACKS;
    struct pgo_build_id own = shared_checksum(link);
    return pgo_build_id_equal(&own, checksum) ? PGO_FILE_FITS : PGO_FILE_OF_OTHER_BUILD;
}

struct pgo_error *pgo_search_supplement(struct pgo_finder *finder, const struct pgo_elf *file,
                                        struct pgo_finding *finding) {
    struct pgo_query query = {.judge = judge_supplement};
    struct pgo_build_id checksum;
    struct link link = read_link(file, ".gnu_debugaltlink", 0);
    if (*link.path) {
        query.id = pgo_build_id_of(link.rest.at, pgo_cursor_remaining(&link.rest));
    } else {
        link = read_link(file, ".debug_sup", SUP_HEADER_SIZE);
        checksum = shared_checksum(link);
        query.context = &checksum;
    }
    if (!*link.path)
        return NULL;

    g_autoptr(GStrvBuilder) places = g_strv_builder_new();
    g_autofree char *name = g_path_get_basename(link.path);
    pgo_paths_add_beside(places, file->file.path, link.path);
    pgo_paths_add_beside(places, file->file.path, name);
    g_auto(GStrv) paths = g_strv_builder_end(places);
    query.paths = (const char *const *)paths;
    return pgo_finder_find(finder, &query, finding) ? NULL : pgo_finding_error(finding, file, link.path);
}

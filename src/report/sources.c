#include "report/sources.h"

#include "source/locate.h"

#include <sys/stat.h>

/* A declaration may start above the line with its name, and a closing brace may have no code. */
enum { LINES_AROUND = 2 };

/* Optimised code may have a stray line from far off in its file. What lies between is not the function. */
enum { LONGEST_GAP = 100 };

static int rising(const void *left, const void *right) {
    return PGO_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static pgo_line_ranges ranges_of(const struct pgo_outline *outline, struct pgo_arena *arena) {
    PGO_LOCAL_VECTOR(uint32_t, lines);
    PGO_PUSH(lines, outline->declaration.line);
    PGO_FOREACH (site, outline->sites)
        PGO_FOREACH (spot, site->spots)
            if (spot->line && spot->file == outline->declaration.file)
                PGO_PUSH(lines, spot->line);
    PGO_SORT(lines, rising);
    pgo_line_ranges ranges = {0};
    PGO_FOREACH (line, lines) {
        if (line == lines.at || *line - line[-1] > LONGEST_GAP)
            PGO_PUSH_IN(arena, ranges,
                        (struct pgo_line_range){.first = MAX(*line, LINES_AROUND + 1) - LINES_AROUND});
        ranges.at[ranges.len - 1].last = MIN(*line, UINT32_MAX - LINES_AROUND) + LINES_AROUND;
    }
    return ranges;
}

/* NULL unless the binary says where it is declared. Only the code that a profile names was read for it. */
static const struct pgo_outline *find_outline(const struct pgo_outlines *const code[PGO_SIDES],
                                              const struct pgo_catalog_entry *function) {
    enum pgo_side side = function->fitted[PGO_TEST].len ? PGO_TEST : PGO_BASE;
    const struct pgo_outline *outline =
        function->fitted[side].len ? pgo_outlines_find(code[side], function->name) : NULL;
    return outline && outline->declaration.file && outline->declaration.line ? outline : NULL;
}

static void place_functions(struct pgo_sources *sources, const struct pgo_catalog *catalog,
                            const struct pgo_outlines *const code[PGO_SIDES]) {
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL); /* of excerpts, from 1, by path */
    sources->functions = g_new0(struct pgo_whereabouts, catalog->entries.len);
    PGO_FOREACH (function, catalog->entries) {
        const struct pgo_outline *outline = find_outline(code, *function);
        if (!outline)
            continue;
        const struct pgo_name *path = outline->declaration.file;
        uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, path));
        if (number == 0) {
            PGO_PUSH(sources->excerpts, (struct pgo_excerpt){.path = path});
            number = sources->excerpts.len;
            g_hash_table_insert(numbers, (void *)path, GUINT_TO_POINTER(number));
        }
        pgo_line_ranges ranges = ranges_of(outline, &sources->arena);
        sources->functions[(*function)->index] = (struct pgo_whereabouts){outline, number - 1, ranges};
        PGO_FOREACH (range, ranges)
            PGO_PUSH(sources->excerpts.at[number - 1].ranges, *range);
    }
}

/* The text */

static int by_first_line(const void *left, const void *right) {
    const struct pgo_line_range *a = left, *b = right;
    return PGO_COMPARE(a->first, b->first);
}

static void quote(struct pgo_excerpt *excerpt, const char *at, size_t size) {
    excerpt->is_found = true;
    PGO_SORT(excerpt->ranges, by_first_line);
    uint64_t line = 1;
    PGO_FOREACH (range, excerpt->ranges) {
        for (; size && line <= range->last; line++) {
            const char *newline = memchr(at, '\n', size);
            size_t len = newline ? (size_t)(newline - at) : size, step = MIN(len + 1, size);
            pgo_buffer_bytes(&excerpt->text, at, line >= range->first ? len : 0);
            pgo_buffer_string(&excerpt->text, "\n");
            at += step;
            size -= step;
        }
    }
}

static struct pgo_error *read_from_tree(struct pgo_sources *sources, const char *name) {
    PGO_OWNED(pgo_tree) *tree = NULL;
    PGO_TRY(pgo_tree_create(name, ".", &tree));
    PGO_LOCAL(pgo_name_list, files);
    PGO_FOREACH (excerpt, sources->excerpts)
        PGO_PUSH(files, excerpt->path);
    g_autofree const struct pgo_name **paths = g_new(const struct pgo_name *, files.len);
    pgo_locate_files(tree, sources->outlines->names, files, paths);

    PGO_LOCAL(pgo_name_list, located);
    PGO_LOCAL_VECTOR(struct pgo_excerpt *, excerpts);
    for (uint32_t i = 0; i < files.len; i++) {
        if (paths[i]) {
            PGO_PUSH(located, paths[i]);
            PGO_PUSH(excerpts, &sources->excerpts.at[i]);
        }
    }
    g_autofree GBytes **contents = g_new0(GBytes *, located.len);
    struct pgo_error *error = pgo_tree_read(tree, located.at, located.len, contents);
    for (uint32_t i = 0; i < excerpts.len; i++) {
        g_autoptr(GBytes) bytes = contents[i];
        excerpts.at[i]->path = located.at[i];
        if (bytes)
            quote(excerpts.at[i], g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    }
    return error;
}

static void read_in_place(struct pgo_excerpt *excerpt, time_t built) {
    struct stat status;
    if (stat(excerpt->path->text, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    g_autoptr(GMappedFile) file = g_mapped_file_new(excerpt->path->text, FALSE, NULL);
    if (!file)
        return;
    excerpt->is_newer = status.st_mtime > built;
    quote(excerpt, g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
}

struct pgo_error *pgo_sources_init(struct pgo_sources *sources, const struct pgo_catalog *catalog,
                                   const struct pgo_outlines *const code[PGO_SIDES],
                                   const struct pgo_source_options *options) {
    sources->outlines = code[PGO_TEST];
    place_functions(sources, catalog, code);
    if (options->omit_text)
        return NULL;
    if (options->tree)
        PGO_TRY(read_from_tree(sources, options->tree));
    struct stat binary;
    if (stat(options->binary, &binary) != 0)
        return pgo_error_from_errno(options->binary, "read");
    PGO_FOREACH (excerpt, sources->excerpts)
        if (!excerpt->is_found)
            read_in_place(excerpt, binary.st_mtime);
    return NULL;
}

void pgo_sources_deinit(struct pgo_sources *sources) {
    PGO_FOREACH (excerpt, sources->excerpts) {
        PGO_FREE(excerpt->ranges);
        pgo_buffer_deinit(&excerpt->text);
    }
    PGO_FREE(sources->excerpts);
    g_free(sources->functions);
    pgo_arena_deinit(&sources->arena);
}

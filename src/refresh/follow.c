#include "refresh/follow.h"

#include "base/demangle.h"
#include "refresh/respell.h"
#include "source/diff.h"

/* Macros make up the names of some functions, so not all can be found in their source. */
static const double MAX_SHARE_OF_MISPLACED_FUNCTIONS = 0.4;

struct job {
    struct pgo_outlines *outlines;
    const struct pgo_source_diff *diff;
    unsigned checked, misplaced; /* functions */
    const struct pgo_outline *example;
};

/* A function in both trees. Either is NULL if it cannot be told, as in a file that is included in a body. */
struct enclosure {
    const struct pgo_source_function *old, *new;
};

static pgo_name_list list_files(const struct pgo_outlines *outlines) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    pgo_name_list files = {0};
    PGO_FOREACH (outline, outlines->all) {
        const struct pgo_name *file = (*outline)->declaration.file;
        if (file && g_hash_table_add(seen, (void *)file))
            PGO_PUSH(files, file);
        PGO_FOREACH (site, (*outline)->sites)
            PGO_FOREACH (spot, site->spots)
                if (spot->file && spot->file != file && g_hash_table_add(seen, (void *)spot->file))
                    PGO_PUSH(files, spot->file);
    }
    pgo_name_list_sort(&files);
    return files;
}

/* The function's own identifier, or NULL if it is an operator, a lambda or the like. The caller frees it. */
static char *identifier_of(const struct pgo_name *name) {
    g_autofree char *brief = pgo_demangle(name->text, PGO_DEMANGLE_BRIEF);
    const char *last = g_strrstr(brief, "::");
    last = last ? last + strlen("::") : brief;
    size_t len = strspn(last, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
    return len && !g_str_has_prefix(last, "operator") ? g_strndup(last, len) : NULL;
}

static bool is_where_declared(struct job *job, const struct pgo_outline *outline) {
    g_autofree char *identifier = identifier_of(outline->name);
    if (!identifier)
        return true;
    job->checked++;
    if (pgo_source_old_line_has(job->diff, outline->declaration, identifier))
        return true;
    if (job->misplaced++ == 0)
        job->example = outline;
    return false;
}

static struct pgo_declared landmark_of(const struct pgo_source_function *function) {
    return (struct pgo_declared){function->declaration.line, function->name};
}

/* The spots that stay in the function outvote those that leave it. */
static void follow_site(struct job *job, struct enclosure home, struct pgo_site *site) {
    PGO_LOCAL_VECTOR(struct pgo_spot, followed);
    const struct pgo_source_function *host = NULL;
    PGO_FOREACH (old, site->spots) {
        struct pgo_spot new;
        enum pgo_source_fate fate = pgo_source_follow(job->diff, *old, &new);
        if (fate == PGO_SOURCE_UNKNOWN)
            return;
        if (fate == PGO_SOURCE_GONE)
            continue;
        const struct pgo_source_function *now = pgo_source_new_function_at(job->diff, new);
        if (!home.old || now == home.new || pgo_source_old_function_at(job->diff, *old) != home.old)
            now = NULL;
        if (followed.len && host && !now)
            followed.len = 0;
        if (followed.len == 0)
            host = now;
        if (now == host)
            PGO_PUSH(followed, new);
    }
    if (site->spots.len == 0)
        return;
    PGO_SORT(followed, pgo_spot_compare);
    site->spots.len = followed.len;
    site->spots.at = pgo_arena_copy(&job->outlines->arena, followed.at, followed.len * sizeof *followed.at);
    site->trail = followed.len ? PGO_TRAIL_FOLLOWED : PGO_TRAIL_GONE;
    if (host) {
        struct pgo_declared landmark = landmark_of(host);
        site->trail = PGO_TRAIL_STRAYED;
        site->host = pgo_arena_copy(&job->outlines->arena, &landmark, sizeof landmark);
    }
}

static void follow_function(struct job *job, struct pgo_outline *outline) {
    struct pgo_spot declaration;
    enum pgo_source_fate fate = outline->declaration.file
                                    ? pgo_source_follow(job->diff, outline->declaration, &declaration)
                                    : PGO_SOURCE_UNKNOWN;
    if (fate == PGO_SOURCE_UNKNOWN || !is_where_declared(job, outline))
        return;
    struct enclosure home = {.old = pgo_source_old_function_at(job->diff, outline->declaration)};
    if (home.old && home.old->declaration.line == outline->declaration.line) {
        home.new = pgo_source_successor(job->diff, home.old);
        outline->trail.is_deleted = !home.new;
        if (home.new) {
            outline->trail.successor = landmark_of(home.new);
            outline->trail.has_new_mangling = g_str_has_prefix(outline->name->text, "_Z") &&
                                              pgo_source_signatures_differ(home.old, home.new);
        }
        if (home.new && home.new->name != home.old->name)
            outline->trail.likely_name =
                pgo_respell(job->outlines->names, outline->name, job->diff, home.old->name, home.new->name);
    } else if (fate != PGO_SOURCE_GONE) {
        /* A lambda, or a function that a macro defines. */
        home.new = pgo_source_new_function_at(job->diff, declaration);
        outline->trail.successor.line = declaration.line;
    }
    PGO_FOREACH (site, outline->sites)
        follow_site(job, home, site);
}

struct pgo_error *pgo_follow_sources(struct pgo_outlines *old, const char *old_tree, const char *new_tree,
                                     const struct pgo_parallel *parallel) {
    PGO_GUARD(pgo_name_list_deinit) pgo_name_list files = list_files(old);
    PGO_OWNED(pgo_source_diff) *diff = NULL;
    PGO_TRY(pgo_source_diff_create(old->names, old_tree, new_tree, files, parallel, &diff));
    struct job job = {.outlines = old, .diff = diff};
    PGO_FOREACH (outline, old->all) {
        (*outline)->trail.likely_name = pgo_respell(old->names, (*outline)->name, diff, NULL, NULL);
        follow_function(&job, *outline);
    }
    if (job.misplaced <= job.checked * MAX_SHARE_OF_MISPLACED_FUNCTIONS)
        return NULL;
    g_autofree char *identifier = identifier_of(job.example->name);
    return pgo_error_advise(pgo_error_create("%s: not the source of the old binary: %u of %u functions are "
                                             "not where it says, such as %s at %s:%u",
                                             old_tree, job.misplaced, job.checked, identifier,
                                             job.example->declaration.file->text,
                                             job.example->declaration.line),
                            "give --old-source the folder or revision that the old binary was built from");
}

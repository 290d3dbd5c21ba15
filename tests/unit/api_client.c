/* api-client JOB [KEY[=VALUE]]... -- PATH...: calls libpgokit, through its header alone, and prints the
 * results. The keys are the fields of the job's options, and `output`. Lists have one item. */
#include <inttypes.h>
#include <pgokit/pgokit.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct request {
    char **settings; /* up to "--" */
    const char *const *paths;
};

/* NULL if it is not given. */
static const char *text(const struct request *request, const char *key) {
    size_t len = strlen(key);
    for (char **setting = request->settings; strcmp(*setting, "--") != 0; setting++)
        if (strcspn(*setting, "=") == len && memcmp(*setting, key, len) == 0)
            return *setting + len + ((*setting)[len] == '=');
    return NULL;
}

static unsigned number(const struct request *request, const char *key) {
    return strtoul(text(request, key) ?: "0", NULL, 10);
}

#define LIST(request, key) ((const char *const[]){text(request, key), NULL})

static void print_losses(struct pgokit_losses losses) {
    printf("losses %" PRIu64 " %" PRIu64 " %d\n", losses.other_versions, losses.namesakes, losses.features);
}

static void print_notes(char **notes) {
    for (; *notes; notes++)
        printf("note %s\n", *notes);
}

static void print_binary(struct pgokit_binary binary) {
    printf("binary %s %s %" PRIu64 "\n", binary.path, binary.build_id, binary.samples);
}

static void print_place(int depth, struct pgokit_location location) {
    printf("%*s%" PRIu32 ".%" PRIu32 " ", depth, "", location.line_offset, location.discriminator);
}

static void print_function(const struct pgokit_function *function, int depth) {
    printf("%s total %" PRIu64 " entries %" PRIu64 "\n", pgokit_function_name(function),
           pgokit_function_total(function), pgokit_function_entries(function));
    struct pgokit_caller caller;
    for (size_t i = 0; pgokit_function_caller(function, i, &caller); i++) {
        print_place(depth, caller.call_site);
        printf("of caller %s\n", caller.name);
    }
    struct pgokit_line line;
    for (size_t i = 0; pgokit_function_line(function, i, &line); i++) {
        print_place(depth, line.location);
        printf("ran %" PRIu64 "\n", line.count);
    }
    struct pgokit_call call;
    for (size_t i = 0; pgokit_function_call(function, i, &call); i++) {
        print_place(depth, call.location);
        printf("called %s %" PRIu64 "\n", call.callee, call.count);
    }
    struct pgokit_location site;
    const struct pgokit_function *inlinee;
    for (size_t i = 0; (inlinee = pgokit_function_inlinee(function, i, &site)); i++) {
        print_place(depth, site);
        print_function(inlinee, depth + 1);
    }
}

static bool is_warm(const struct pgokit_function *function, void *minimum) {
    return pgokit_function_total(function) >= *(const unsigned *)minimum;
}

static struct pgokit_error *use_profile(const struct request *r, struct pgokit_profile *profile) {
    unsigned minimum = number(r, "minimum");
    struct pgokit_error *error = minimum ? pgokit_profile_filter(profile, is_warm, &minimum) : NULL;
    if (error)
        return error;
    if (text(r, "summary")) {
        struct pgokit_summary s = pgokit_profile_summary(profile);
        printf("%s functions %zu samples %" PRIu64 " hot %" PRIu64 " cold %" PRIu64
               " probes %d contexts %d\n",
               pgokit_profile_format(profile), pgokit_profile_function_count(profile), s.samples, s.hot_count,
               s.cold_count, s.has_probes, s.has_contexts);
    }
    const struct pgokit_function *function =
        text(r, "find") ? pgokit_profile_find(profile, text(r, "find")) : NULL;
    if (function)
        print_function(function, 1);
    for (size_t i = 0; text(r, "all") && (function = pgokit_profile_function(profile, i)); i++)
        print_function(function, 1);
    struct pgokit_binary binary;
    for (size_t i = 0; pgokit_profile_binary(profile, i, &binary); i++)
        print_binary(binary);
    if (!text(r, "output"))
        return NULL;
    const struct pgokit_write_options options = {text(r, "format"), text(r, "md5"), text(r, "compress"),
                                                 text(r, "lossy"), number(r, "threads")};
    struct pgokit_losses losses;
    error = pgokit_profile_write(profile, text(r, "output"), &options, &losses);
    print_losses(losses);
    return error;
}

struct sharer {
    const struct request *request;
    struct pgokit_profile *profile;
    struct pgokit_error *error;
    pthread_t thread;
};

static void *share(void *context) {
    struct sharer *sharer = context;
    sharer->error = use_profile(sharer->request, sharer->profile);
    return NULL;
}

/* With `shared`, a second thread does the same to the one profile. */
static struct pgokit_error *run_open(const struct request *r) {
    struct sharer other = {.request = r};
    struct pgokit_error *error =
        pgokit_profile_open(r->paths[0], &(struct pgokit_open_options){number(r, "threads")}, &other.profile);
    if (error)
        return error;
    bool is_shared = text(r, "shared") && pthread_create(&other.thread, NULL, share, &other) == 0;
    error = use_profile(r, other.profile);
    if (is_shared)
        pthread_join(other.thread, NULL);
    pgokit_profile_destroy(other.profile);
    if (error)
        pgokit_error_destroy(other.error);
    return error ?: other.error;
}

static struct pgokit_error *run_merge(const struct request *r) {
    const uint64_t weights[] = {1, number(r, "second_weight")};
    const struct pgokit_merge_options options = {text(r, "second_weight") ? weights : NULL,
                                                 text(r, "format"),
                                                 text(r, "skip_unreadable"),
                                                 text(r, "in_place"),
                                                 text(r, "lossy"),
                                                 number(r, "threads")};
    struct pgokit_merge_result result;
    struct pgokit_error *error = pgokit_merge(r->paths, text(r, "output"), &options, &result);
    printf("functions %" PRIu64 " saturated %" PRIu64 " skipped %zu\n", result.functions,
           result.saturated_functions, result.skipped_inputs);
    print_losses(result.losses);
    print_notes(result.notes);
    pgokit_merge_result_deinit(&result);
    return error;
}

static struct pgokit_error *run_gen(const struct request *r) {
    const struct pgokit_gen_options options = {
        LIST(r, "binaries"),   LIST(r, "debug_folders"), text(r, "format"),      number(r, "gcc_version"),
        number(r, "contexts"), text(r, "ignore_probes"), text(r, "symbol_list"), number(r, "threads")};
    struct pgokit_gen_result result;
    struct pgokit_error *error = pgokit_gen(r->paths, text(r, "output"), &options, &result);
    printf("samples %" PRIu64 " %" PRIu64 " ranges %" PRIu64 " %" PRIu64 " %s density %.1f\n",
           result.used_samples, result.dropped_samples, result.used_ranges, result.dropped_ranges,
           result.format ?: "-", result.density);
    for (size_t i = 0; i < result.binary_count; i++) {
        print_binary(result.binaries[i].binary);
        printf(" output %s, left out %s\n", result.binaries[i].output ?: "-",
               result.binaries[i].left_out ?: "-");
    }
    print_notes(result.notes);
    pgokit_gen_result_deinit(&result);
    return error;
}

#define CODE(r)                                                                               \
    {LIST(r, "targets"), text(r, "old_binary"), text(r, "old_source"), text(r, "new_source"), \
     LIST(r, "debug_folders")}

static void print_fates(struct pgokit_fates f) {
    printf("unchanged %" PRIu64 " moved %" PRIu64 " renamed %" PRIu64 " lost %" PRIu64 " unchecked %" PRIu64
           " stale %.1f%%\n",
           f.unchanged, f.moved, f.renamed, f.lost, f.unchecked, f.stale_percent);
}

static struct pgokit_error *run_check(const struct request *r) {
    struct pgokit_check_result result;
    struct pgokit_error *error =
        pgokit_check(r->paths[0], &(struct pgokit_check_options){CODE(r), number(r, "threads")}, &result);
    printf("density %.1f\n", result.density);
    print_fates(result.fates);
    return error;
}

static struct pgokit_error *run_refresh(const struct request *r) {
    const struct pgokit_refresh_options options = {CODE(r), text(r, "format"), text(r, "no_renames"),
                                                   text(r, "lossy"), number(r, "threads")};
    struct pgokit_refresh_result result;
    struct pgokit_error *error = pgokit_refresh(r->paths[0], text(r, "output"), &options, &result);
    print_fates(result.fates);
    print_losses(result.losses);
    return error;
}

/* Every entry point without options or results. It takes a recording, and the name of a profile to make. */
static struct pgokit_error *run_defaults(const struct request *r) {
    const char *const recordings[] = {r->paths[0], NULL}, *path = r->paths[1];
    struct pgokit_profile *profile = NULL;
    struct pgokit_error *error = pgokit_gen(recordings, path, NULL, NULL);
    error = error ?: pgokit_merge(r->paths + 1, path, NULL, NULL);
    error = error ?: pgokit_check(path, NULL, NULL);
    error = error ?: pgokit_profile_open(path, NULL, &profile);
    error = error ?: pgokit_profile_write(profile, path, NULL, NULL);
    pgokit_profile_destroy(profile);
    return error ?: pgokit_refresh(path, path, NULL, NULL);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        struct pgokit_error *(*run)(const struct request *);
    } jobs[] = {{"open", run_open},   {"merge", run_merge},     {"gen", run_gen},
                {"check", run_check}, {"refresh", run_refresh}, {"defaults", run_defaults}};
    int dashes = 2;
    while (dashes < argc && strcmp(argv[dashes], "--") != 0)
        dashes++;
    for (size_t i = 0; dashes < argc && i < sizeof jobs / sizeof *jobs; i++) {
        if (strcmp(argv[1], jobs[i].name) != 0)
            continue;
        struct pgokit_error *error =
            jobs[i].run(&(struct request){argv + 2, (const char *const *)argv + dashes + 1});
        if (!error)
            return 0;
        printf("error %s\nremedy %s\n", pgokit_error_message(error), pgokit_error_remedy(error) ?: "-");
        pgokit_error_destroy(error);
        return 2;
    }
    fprintf(stderr, "usage: api-client JOB [KEY[=VALUE]]... -- PATH...; with libpgokit %s\n",
            pgokit_version());
    return 1;
}

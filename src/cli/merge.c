#include "base/file.h"
#include "cli/cli.h"
#include "cli/conflicts.h"
#include "cli/label.h"
#include "format/sum.h"
#include "profile/layout.h"
#include "profile/rename.h"
#include "profile/summary.h"

#include <inttypes.h>
#include <stdio.h>

/* The command line, as typed. */
struct options {
    char *output, *format, *failure_mode, *remapping, *function, *no_function, *symbol_list, *layout;
    char *size_limit, *cold_frames, *cold_count, *cold_cutoff;
    char **weighted, **lists;
    gboolean text, binary, extbinary, in_place, lossy, dump_inputs, ignored;
    gboolean md5, compress, split, partial, flow_sensitive, drop_symbols, merge_cold, trim_cold,
        duplicate_into_base;
};

static void options_deinit(struct options *o) {
    PGO_FREE_STRINGS(o->output, o->format, o->failure_mode, o->remapping, o->function, o->no_function,
                     o->symbol_list, o->layout, o->size_limit, o->cold_frames, o->cold_count, o->cold_cutoff);
    g_strfreev(o->weighted);
    g_strfreev(o->lists);
}

/* To llvm-profdata, -f is short for --input-files. */
static bool names_a_list(const char *word) {
    const struct pgo_format *format;
    struct pgo_error *error = pgo_format_named(word, &format);
    bool is_list = error && g_file_test(word, G_FILE_TEST_EXISTS) && !g_file_test(word, G_FILE_TEST_IS_DIR);
    pgo_error_destroy(error);
    return is_list;
}

static struct pgo_error *parse_options(struct pgo_cli *cli, struct options *o) {
    const GOptionArg flag = G_OPTION_ARG_NONE, word = G_OPTION_ARG_FILENAME,
                     words = G_OPTION_ARG_FILENAME_ARRAY;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, word, &o->output, "Write the profile to OUT, or with - to standard output", "OUT"},
        {"format", 'f', 0, word, &o->format, "llvm, llvm-text or llvm-binary (default: that of the inputs)",
         "FORMAT"},
        {"extbinary", 0, 0, flag, &o->extbinary, "The same as -f llvm", NULL},
        {"text", 0, 0, flag, &o->text, "The same as -f llvm-text", NULL},
        {"binary", 0, 0, flag, &o->binary, "The same as -f llvm-binary", NULL},
        {"in-place", 0, 0, flag, &o->in_place, "Expect OUT among the inputs, even in a folder of them", NULL},
        {"lossy", 0, 0, flag, &o->lossy, "Leave out what the format cannot hold even if OUT is an input",
         NULL},
        {"weighted-input", 0, 0, words, &o->weighted, "Add PROFILE with its counts times N", "N,PROFILE"},
        {"input-files", 0, 0, words, &o->lists, "Add each [N,]PROFILE in FILE, one per line", "FILE"},
        {"dump-input-file-list", 0, 0, flag, &o->dump_inputs, "Only print the inputs and their weights",
         NULL},
        {"failure-mode", 0, 0, word, &o->failure_mode,
         "Fail if `any` input is unreadable (default), or only if `all` are", "MODE"},
        {"remapping-file", 'r', 0, word, &o->remapping, "Rename symbols by the OLD NEW lines of FILE",
         "FILE"},
        {"function", 0, 0, word, &o->function, "Keep only the functions that match", "REGEX"},
        {"no-function", 0, 0, word, &o->no_function, "Remove the functions that match", "REGEX"},
        {"sample-merge-cold-context", 0, 0, flag, &o->merge_cold, "Sum cold contexts under shorter ones",
         NULL},
        {"sample-frame-depth-for-cold-context", 0, 0, word, &o->cold_frames,
         "Keep N frames of those (default: 1)", "N"},
        {"sample-trim-cold-context", 0, 0, flag, &o->trim_cold, "Remove cold contexts", NULL},
        {"profile-summary-cutoff-cold", 0, 0, word, &o->cold_cutoff,
         "Cold is beyond N millionths of the samples (default: 999999)", "N"},
        {"profile-summary-cold-count", 0, 0, word, &o->cold_count, "Cold is a total below N", "N"},
        {"convert-sample-profile-layout", 0, 0, word, &o->layout,
         "`nest` contexts as inlinees, or make all `flat`", "LAYOUT"},
        {"generate-merged-base-profiles", 0, 0, flag, &o->duplicate_into_base,
         "Also add each nested context to its function", NULL},
        {"prof-sym-list", 0, 0, word, &o->symbol_list, "Add the names in FILE to the symbol list", "FILE"},
        {"drop-profile-symbol-list", 0, 0, flag, &o->drop_symbols, "Leave out the inputs' symbol lists",
         NULL},
        {"gen-partial-profile", 0, 0, flag, &o->partial,
         "Mark functions without samples as unknown, not cold", NULL},
        {"profile-isfs", 0, 0, flag, &o->flow_sensitive, "Mark the discriminators as flow-sensitive", NULL},
        {"use-md5", 0, 0, flag, &o->md5, "Store hashes in place of names", NULL},
        {"compress-all-sections", 0, 0, flag, &o->compress, "Compress with zlib", NULL},
        {"split-layout", 0, 0, flag, &o->split, "Store the functions without inlinees apart", NULL},
        {"output-size-limit", 0, 0, word, &o->size_limit, "Keep the hottest functions that fit in BYTES",
         "BYTES"},
        /* Vtable counts are always written. */
        {"extbinary-write-vtable-type-prof", 0, G_OPTION_FLAG_HIDDEN, flag, &o->ignored, NULL, NULL},
        /* In llvm-profdata too, it does nothing to a sample profile. */
        {"sparse", 0, G_OPTION_FLAG_HIDDEN, flag, &o->ignored, NULL, NULL},
        {0},
    };
    PGO_TRY(pgo_cli_parse(cli, entries));
    if (o->format && names_a_list(o->format)) {
        unsigned count = o->lists ? g_strv_length(o->lists) : 0;
        o->lists = g_renew(char *, o->lists, count + 2);
        o->lists[count] = g_steal_pointer(&o->format);
        o->lists[count + 1] = NULL;
    }
    return NULL;
}

/* The command line, checked, and what came of it. */
struct merge {
    pgo_inputs inputs;
    const char *output;
    const struct pgo_format *format; /* NULL for that of the inputs */
    bool skip_bad, replaces_input;
    GHashTable *new_names;
    pgo_name_list symbols;
    uint64_t cold_frames, cold_cutoff, cold_count;
    struct pgo_write_options write;

    struct pgo_sum sum;
    struct pgo_tally trimmed, filtered;
    struct pgo_write_report written;
};

static void merge_deinit(struct merge *merge) {
    pgo_inputs_deinit(&merge->inputs);
    g_clear_pointer(&merge->new_names, g_hash_table_unref);
    PGO_FREE(merge->symbols);
    pgo_sum_deinit(&merge->sum);
}

static struct pgo_error *list_inputs(const struct pgo_cli *cli, const struct options *o, pgo_inputs *inputs) {
    for (size_t i = 0; i < cli->operand_count; i++)
        PGO_TRY(pgo_inputs_add(inputs, cli->operands[i], 1));
    for (char **weighted = o->weighted; weighted && *weighted; weighted++)
        PGO_TRY(pgo_inputs_add_weighted(inputs, *weighted));
    for (char **list = o->lists; list && *list; list++)
        PGO_TRY(pgo_inputs_add_list(inputs, *list));
    return inputs->len ? NULL : pgo_cli_misuse(cli, "there is no profile to merge");
}

static struct pgo_error *choose_format(const struct pgo_cli *cli, const struct options *o,
                                       struct merge *merge) {
    if ((o->format != NULL) + o->text + o->binary + o->extbinary > 1)
        return pgo_cli_misuse(cli, "give only one of -f, --text, --binary and --extbinary");
    const char *name = o->format;
    if (o->text)
        name = "llvm-text";
    else if (o->binary)
        name = "llvm-binary";
    else if (o->extbinary ||
             (!name && (o->md5 || o->compress || o->partial || o->flow_sensitive || o->symbol_list)))
        name = "llvm";
    if (name)
        PGO_TRY(pgo_format_named(name, &merge->format));

    merge->output = o->output ?: "-";
    if (!o->output && g_strcmp0(name, "llvm-text") != 0)
        return pgo_cli_misuse(cli, "name the output with -o");
    if (cli->json && strcmp(merge->output, "-") == 0)
        return pgo_cli_misuse(cli, "the profile and the JSON report cannot share standard output");
    return NULL;
}

/* An input that is named may be a running total. But run twice, `merge hosts -o hosts/all` would count
 * everything twice. */
static struct pgo_error *protect_inputs(const struct options *o, struct merge *merge) {
    PGO_FOREACH (input, merge->inputs) {
        if (!pgo_same_file(merge->output, input->path))
            continue;
        if (input->is_from_folder && !o->in_place)
            return pgo_error_advise(
                pgo_error_create("%s: the output lies in a folder of inputs, and would be added to itself",
                                 merge->output),
                "write elsewhere, or pass --in-place if it is a running total");
        merge->replaces_input = input->is_required = true;
    }
    bool is_list = (o->remapping && pgo_same_file(merge->output, o->remapping)) ||
                   (o->symbol_list && pgo_same_file(merge->output, o->symbol_list));
    for (char **list = o->lists; list && *list; list++)
        is_list |= pgo_same_file(merge->output, *list);
    if (is_list)
        return pgo_error_advise(
            pgo_error_create("%s: the output is also a list that this merge reads", merge->output),
            "write elsewhere");
    return NULL;
}

static struct pgo_error *plan(const struct pgo_cli *cli, const struct options *o, struct pgo_names *names,
                              struct merge *merge) {
    PGO_TRY(choose_format(cli, o, merge));
    PGO_TRY(protect_inputs(o, merge));
    if (o->failure_mode && !g_strv_contains((const char *[]){"any", "all", "warn", NULL}, o->failure_mode))
        return pgo_cli_misuse(cli, "--failure-mode takes any, all or warn, not `%s`", o->failure_mode);
    merge->skip_bad = o->failure_mode && strcmp(o->failure_mode, "any") != 0;
    if (o->layout && !g_strv_contains((const char *[]){"nest", "flat", NULL}, o->layout))
        return pgo_cli_misuse(cli, "--convert-sample-profile-layout takes nest or flat, not `%s`", o->layout);

    merge->write = (struct pgo_write_options){.parallel = cli->parallel,
                                              .md5 = o->md5,
                                              .compress = o->compress,
                                              .split = o->split,
                                              .lossy = o->lossy || !merge->replaces_input,
                                              .report = &merge->written};
    merge->cold_frames = 1;
    merge->cold_cutoff = PGO_COLD_CUTOFF;
    PGO_TRY(pgo_cli_number(cli, "output-size-limit", o->size_limit, 0, UINT64_MAX, &merge->write.size_limit));
    PGO_TRY(pgo_cli_number(cli, "sample-frame-depth-for-cold-context", o->cold_frames, 1, UINT32_MAX,
                           &merge->cold_frames));
    PGO_TRY(pgo_cli_number(cli, "profile-summary-cutoff-cold", o->cold_cutoff, 0, PGO_COLD_CUTOFF,
                           &merge->cold_cutoff));
    PGO_TRY(
        pgo_cli_number(cli, "profile-summary-cold-count", o->cold_count, 0, UINT64_MAX, &merge->cold_count));

    if (o->remapping)
        PGO_TRY(pgo_renames_read(names, o->remapping, merge->new_names = g_hash_table_new(NULL, NULL)));
    return o->symbol_list ? pgo_symbols_read(names, o->symbol_list, &merge->symbols) : NULL;
}

/* In the order of llvm-profdata. */
static struct pgo_error *transform(const struct options *o, struct merge *merge) {
    struct pgo_profile *profile = merge->sum.profile;
    if (merge->new_names)
        pgo_profile_rename(profile, merge->new_names);
    pgo_profile_recover_names(profile, profile);
    if (o->merge_cold || o->trim_cold) {
        struct pgo_summary summary = pgo_profile_summary(profile, &merge->write.parallel);
        uint64_t threshold =
            o->cold_count ? merge->cold_count : pgo_summary_threshold(&summary, merge->cold_cutoff);
        pgo_profile_shed_cold_contexts(
            profile, (struct pgo_cold_contexts){threshold, o->merge_cold, merge->cold_frames, o->trim_cold},
            &merge->trimmed);
    }
    if (g_strcmp0(o->layout, "flat") == 0)
        pgo_profile_flatten(profile);
    else if (o->layout)
        PGO_TRY(pgo_profile_nest(profile, o->duplicate_into_base));
    if (o->function && *o->function)
        PGO_TRY(pgo_profile_grep(profile, o->function, false, &merge->filtered));
    if (o->no_function && *o->no_function)
        PGO_TRY(pgo_profile_grep(profile, o->no_function, true, &merge->filtered));

    profile->traits.partial |= o->partial;
    profile->traits.flow_sensitive |= o->flow_sensitive;
    if (o->drop_symbols)
        profile->symbols.len = 0;
    PGO_FOREACH (symbol, merge->symbols)
        PGO_PUSH(profile->symbols, *symbol);
    return NULL;
}

static uint64_t count_saturated(const struct pgo_profile *profile) {
    uint64_t count = 0;
    PGO_FOREACH (function, profile->functions)
        count += (*function)->samples.total == UINT64_MAX;
    return count;
}

static void print_tally(struct pgo_tally tally, const char *noun, const char *reason) {
    if (tally.functions)
        fprintf(stderr, "pgokit: left out %s samples of %s %s%s: %s\n", pgo_grouped(tally.samples).text,
                pgo_grouped(tally.functions).text, noun, pgo_plural(tally.functions), reason);
}

static void print_report(const struct options *o, struct merge *merge) {
    if (merge->replaces_input && merge->inputs.len > 1 && !o->in_place)
        fprintf(stderr, "pgokit: %s was also an input: the sum includes its earlier counts\n", merge->output);
    PGO_FOREACH (error, merge->sum.skipped)
        fprintf(stderr, "pgokit: skipped %s\n", (*error)->message);
    pgo_conflicts_print(&merge->sum.profile->conflicts);
    print_tally(merge->trimmed, "context", "cold");
    print_tally(merge->filtered, "function", "filtered by name");
    print_tally(merge->written.over_limit, "function", "over the size limit");
    g_autofree char *features = pgo_features_describe(merge->written.features);
    if (*features)
        fprintf(stderr, "pgokit: left out %s: not part of the format\n", features);
    uint64_t saturated = count_saturated(merge->sum.profile);
    if (saturated)
        fprintf(stderr, "pgokit: the total of %s function%s stopped at 2^64 - 1; use smaller weights\n",
                pgo_grouped(saturated).text, pgo_plural(saturated));
}

static json_t *json_report(struct merge *merge) {
    struct pgo_profile *profile = merge->sum.profile;
    json_t *skipped = json_array();
    PGO_FOREACH (error, merge->sum.skipped)
        json_array_append_new(skipped, pgo_json_text((*error)->message));
    g_autofree char *features = pgo_features_describe(merge->written.features);
    json_t *left_out =
        json_pack("{so so so so so ss?}", "inputs", skipped, "checksum_conflicts",
                  pgo_json_conflicts(&profile->conflicts), "cold_contexts", pgo_json_tally(merge->trimmed),
                  "filtered", pgo_json_tally(merge->filtered), "over_size_limit",
                  pgo_json_tally(merge->written.over_limit), "not_in_format", *features ? features : NULL);
    return json_pack("{so ss so so so so}", "output", pgo_json_text(merge->output), "format",
                     pgo_format_name(merge->format), "inputs",
                     pgo_json_count(merge->inputs.len - merge->sum.skipped.len), "functions",
                     pgo_json_count(profile->functions.len - merge->written.over_limit.functions),
                     "saturated_functions", pgo_json_count(count_saturated(profile)), "left_out", left_out);
}

static void print_inputs(const struct pgo_cli *cli, pgo_inputs inputs) {
    json_t *list = cli->json ? json_array() : NULL;
    PGO_FOREACH (input, inputs) {
        if (list)
            json_array_append_new(list, json_pack("{so so}", "path", pgo_json_text(input->path), "weight",
                                                  pgo_json_count(input->weight)));
        else
            printf("%" PRIu64 ",%s\n", input->weight, input->path);
    }
    if (list)
        pgo_json_print(list);
}

static struct pgo_error *run(struct pgo_cli *cli) {
    PGO_GUARD(options_deinit) struct options options = {0};
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_GUARD(merge_deinit) struct merge merge = {0};
    PGO_TRY(parse_options(cli, &options));
    PGO_TRY(list_inputs(cli, &options, &merge.inputs));
    if (options.dump_inputs) {
        print_inputs(cli, merge.inputs);
        return NULL;
    }
    PGO_TRY(plan(cli, &options, names, &merge));
    PGO_TRY(pgo_sum_init(&merge.sum, names, merge.inputs, merge.skip_bad, &cli->parallel));
    PGO_TRY(transform(&options, &merge));
    merge.format = merge.format ?: merge.sum.format;
    PGO_TRY(pgo_profile_write(merge.sum.profile, merge.format, &merge.write, merge.output));

    pgo_cli_end_progress(cli);
    if (cli->json)
        pgo_json_print(json_report(&merge));
    else
        print_report(&options, &merge);
    return NULL;
}

const struct pgo_command pgo_merge_command = {
    .name = "merge",
    .usage = "PROFILE... -o OUT",
    .summary = "Sum profiles, or convert one",
    .examples = "Examples:\n"
                "  pgokit merge monday.prof tuesday.prof -o week.prof\n"
                "  pgokit merge hosts/ --weighted-input=3,canary.prof -o fleet.prof\n"
                "  pgokit merge app.prof -f llvm-text -o app.txt\n",
    .run = run,
};

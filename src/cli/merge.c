#include "cli/merge.h"

#include "cli/label.h"
#include "cli/operand.h"

#include <inttypes.h>
#include <stdio.h>

/* The command line, as typed. */
struct options {
    char *output, *format, *failure_mode;
    char **weighted, **lists;
    gboolean text, binary, extbinary, in_place, lossy, dump_inputs, ignored;
    struct pgo_samples_options samples;
    const char *samples_option; /* one of those that was given */
};

static void options_deinit(struct options *o) {
    const struct pgo_samples_options *s = &o->samples;
    PGO_FREE_STRINGS(o->output, o->format, o->failure_mode, s->remapping, s->function, s->no_function,
                     s->symbol_list, s->layout, s->size_limit, s->cold_frames, s->cold_count, s->cold_cutoff,
                     s->gcc_version);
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
        {"format", 'f', 0, word, &o->format, "Another format of the same kind (default: that of the inputs)",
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
        {"remapping-file", 'r', 0, word, &o->samples.remapping, "Rename symbols by the OLD NEW lines of FILE",
         "FILE"},
        {"function", 0, 0, word, &o->samples.function, "Keep only the functions that match", "REGEX"},
        {"no-function", 0, 0, word, &o->samples.no_function, "Remove the functions that match", "REGEX"},
        {"sample-merge-cold-context", 0, 0, flag, &o->samples.merge_cold,
         "Sum cold contexts under shorter ones", NULL},
        {"sample-frame-depth-for-cold-context", 0, 0, word, &o->samples.cold_frames,
         "Keep N frames of those (default: 1)", "N"},
        {"sample-trim-cold-context", 0, 0, flag, &o->samples.trim_cold, "Remove cold contexts", NULL},
        {"profile-summary-cutoff-cold", 0, 0, word, &o->samples.cold_cutoff,
         "Cold is beyond N millionths of the samples (default: 999999)", "N"},
        {"profile-summary-cold-count", 0, 0, word, &o->samples.cold_count, "Cold is a total below N", "N"},
        {"convert-sample-profile-layout", 0, 0, word, &o->samples.layout,
         "`nest` contexts as inlinees, or make all `flat`", "LAYOUT"},
        {"generate-merged-base-profiles", 0, 0, flag, &o->samples.duplicate_into_base,
         "Also add each nested context to its function", NULL},
        {"prof-sym-list", 0, 0, word, &o->samples.symbol_list, "Add the names in FILE to the symbol list",
         "FILE"},
        {"drop-profile-symbol-list", 0, 0, flag, &o->samples.drop_symbols,
         "Leave out the inputs' symbol lists", NULL},
        {"gen-partial-profile", 0, 0, flag, &o->samples.partial,
         "Mark functions without samples as unknown, not cold", NULL},
        {"profile-isfs", 0, 0, flag, &o->samples.flow_sensitive, "Mark the discriminators as flow-sensitive",
         NULL},
        {"use-md5", 0, 0, flag, &o->samples.md5, "Store hashes in place of names", NULL},
        {"compress-all-sections", 0, 0, flag, &o->samples.compress, "Compress with zlib", NULL},
        {"split-layout", 0, 0, flag, &o->samples.split, "Store the functions without inlinees apart", NULL},
        {"output-size-limit", 0, 0, word, &o->samples.size_limit,
         "Keep the hottest functions that fit in BYTES", "BYTES"},
        {"gcc-version", 0, 0, word, &o->samples.gcc_version, "Write the version of .afdo that GCC N reads",
         "N"},
        /* Vtable counts are always written. */
        {"extbinary-write-vtable-type-prof", 0, G_OPTION_FLAG_HIDDEN, flag, &o->ignored, NULL, NULL},
        /* In llvm-profdata too, it does nothing to a sample profile. */
        {"sparse", 0, G_OPTION_FLAG_HIDDEN, flag, &o->ignored, NULL, NULL},
        {0},
    };
    PGO_TRY(pgo_cli_parse(cli, entries));
    o->samples_option = pgo_option_given(entries, &o->samples, sizeof o->samples);
    if (o->format && names_a_list(o->format)) {
        unsigned count = o->lists ? g_strv_length(o->lists) : 0;
        o->lists = g_renew(char *, o->lists, count + 2);
        o->lists[count] = g_steal_pointer(&o->format);
        o->lists[count + 1] = NULL;
    }
    return NULL;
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
                                       struct pgo_merge *merge) {
    if ((o->format != NULL) + o->text + o->binary + o->extbinary > 1)
        return pgo_cli_misuse(cli, "give only one of -f, --text, --binary and --extbinary");
    const char *name = o->format;
    if (o->text)
        name = "llvm-text";
    else if (o->binary)
        name = "llvm-binary";
    else if (!name && !o->extbinary && o->samples.gcc_version)
        name = "gcc";
    else if (o->extbinary || (!name && (o->samples.md5 || o->samples.compress || o->samples.partial ||
                                        o->samples.flow_sensitive || o->samples.symbol_list)))
        name = "llvm";
    if (name)
        PGO_TRY(pgo_format_named(name, &merge->format));
    if (o->samples.gcc_version && merge->format != &pgo_format_gcc)
        return pgo_cli_misuse(cli, "--gcc-version goes only with -f gcc");
    merge->output = !o->output && merge->format == &pgo_format_llvm_text ? "-" : o->output;
    return pgo_cli_check_output(cli, merge->output, NULL);
}

/* An input that is named may be a running total. But run twice, `merge hosts -o hosts/all` would count
 * everything twice. */
static struct pgo_error *protect_inputs(const struct options *o, struct pgo_merge *merge) {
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
    bool is_list = (o->samples.remapping && pgo_same_file(merge->output, o->samples.remapping)) ||
                   (o->samples.symbol_list && pgo_same_file(merge->output, o->samples.symbol_list));
    for (char **list = o->lists; list && *list; list++)
        is_list |= pgo_same_file(merge->output, *list);
    if (is_list)
        return pgo_error_advise(
            pgo_error_create("%s: the output is also a list that this merge reads", merge->output),
            "write elsewhere");
    return NULL;
}

static struct pgo_error *plan(const struct pgo_cli *cli, const struct options *o, struct pgo_merge *merge) {
    PGO_TRY(choose_format(cli, o, merge));
    PGO_TRY(protect_inputs(o, merge));
    if (o->failure_mode && !g_strv_contains((const char *[]){"any", "all", "warn", NULL}, o->failure_mode))
        return pgo_cli_misuse(cli, "--failure-mode takes any, all or warn, not `%s`", o->failure_mode);
    merge->skip_bad = o->failure_mode && strcmp(o->failure_mode, "any") != 0;
    merge->lossy = o->lossy || !merge->replaces_input;
    merge->is_surprise = merge->replaces_input && merge->inputs.len > 1 && !o->in_place;
    return NULL;
}

void pgo_merge_print(const struct pgo_merge *merge, const struct pgo_merged *merged) {
    if (merge->is_surprise)
        fprintf(stderr, "pgokit: %s was also an input: the sum includes its earlier counts\n", merge->output);
    PGO_FOREACH (error, merged->skipped)
        fprintf(stderr, "pgokit: skipped %s\n", (*error)->message);
    if (merged->not_in_format)
        fprintf(stderr, "pgokit: left out %s: not part of the format\n", merged->not_in_format);
    if (merged->saturated)
        fprintf(stderr, "pgokit: the total of %s function%s stopped at 2^64 - 1; use smaller weights\n",
                pgo_grouped(merged->saturated).text, pgo_plural(merged->saturated));
}

json_t *pgo_merge_json(const struct pgo_merge *merge, const struct pgo_merged *merged, json_t *left_out) {
    json_t *skipped = json_array();
    PGO_FOREACH (error, merged->skipped)
        json_array_append_new(skipped, pgo_json_text((*error)->message));
    left_out = pgo_json_extend(json_pack("{so}", "inputs", skipped), left_out);
    json_object_set_new(left_out, "not_in_format",
                        merged->not_in_format ? pgo_json_text(merged->not_in_format) : json_null());
    return json_pack("{so ss so so so so}", "output", pgo_json_text(merge->output), "format",
                     pgo_format_name(merge->format), "inputs",
                     pgo_json_count(merge->inputs.len - merged->skipped.len), "functions",
                     pgo_json_count(merged->functions), "saturated_functions",
                     pgo_json_count(merged->saturated), "left_out", left_out);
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

static void merge_deinit(struct pgo_merge *merge) {
    pgo_inputs_deinit(&merge->inputs);
}

static struct pgo_error *run(struct pgo_cli *cli) {
    static struct pgo_error *(*const by_family[PGO_FAMILIES])(struct pgo_merge *) = {
        [PGO_FAMILY_SAMPLES] = pgo_merge_samples,
        [PGO_FAMILY_BOLT] = pgo_merge_bolt,
        [PGO_FAMILY_COUNTS] = pgo_merge_counts};
    PGO_GUARD(options_deinit) struct options options = {0};
    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_GUARD(merge_deinit)
    struct pgo_merge merge = {.cli = cli, .names = names, .samples = &options.samples};
    PGO_TRY(parse_options(cli, &options));
    PGO_TRY(list_inputs(cli, &options, &merge.inputs));
    if (options.dump_inputs) {
        print_inputs(cli, merge.inputs);
        return NULL;
    }
    PGO_TRY(plan(cli, &options, &merge));
    enum pgo_family family = pgo_inputs_family(merge.inputs);
    PGO_TRY(pgo_family_check_option(cli, family, PGO_FAMILY_SAMPLES, options.samples_option));
    PGO_TRY(pgo_family_check_output(family, merge.format));
    return by_family[family](&merge);
}

const struct pgo_command pgo_merge_command = {
    .name = "merge",
    .usage = "PROFILE... -o OUT",
    .summary = "Sum profiles, or convert one",
    .examples = "Examples:\n"
                "  pgokit merge monday.prof tuesday.prof -o week.prof\n"
                "  pgokit merge hosts/ --weighted-input=3,canary.prof -o fleet.prof\n"
                "  pgokit merge app.prof -f llvm-text -o app.txt\n"
                "  pgokit merge *.fdata -o app.fdata\n",
    .run = run,
};

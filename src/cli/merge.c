#include "merge/merge.h"
#include "cli/conflicts.h"
#include "cli/operand.h"

#include <inttypes.h>
#include <stdio.h>

/* The options that only a compiler's profile can follow, as typed. */
struct samples_options {
    char *remapping, *function, *no_function, *symbol_list, *layout, *last_pass;
    char *size_limit, *cold_frames, *cold_count, *cold_cutoff, *gcc_version;
    gboolean md5, compress, split, partial, flow_sensitive, drop_symbols, merge_cold, trim_cold,
        duplicate_into_base;
};

/* The command line, as typed. */
struct options {
    char *output, *format, *failure_mode;
    char **weighted, **lists;
    gboolean text, binary, extbinary, in_place, lossy, dump_inputs, ignored;
    struct samples_options samples;
    const char *samples_option; /* one of those that was given */
};

static void options_deinit(struct options *o) {
    const struct samples_options *s = &o->samples;
    PGO_FREE_STRINGS(o->output, o->format, o->failure_mode, s->remapping, s->function, s->no_function,
                     s->symbol_list, s->layout, s->last_pass, s->size_limit, s->cold_frames, s->cold_count,
                     s->cold_cutoff, s->gcc_version);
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
        {"in-place", 0, 0, flag, &o->in_place, "Add to OUT whenever it is among the inputs", NULL},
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
        {"fs-discriminator-pass", 0, 0, word, &o->samples.last_pass,
         "Sum over the discriminators that passes after PASS added", "PASS"},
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
    if (inputs->len == 0 && cli->operand_count)
        return pgo_error_advise(
            pgo_error_create("%s: there is no profile to merge in this folder", cli->operands[0]),
            "check that the profiles have been copied there");
    return inputs->len ? NULL : pgo_cli_misuse(cli, "there is no profile to merge");
}

/* The options, checked. */
struct plan {
    struct pgo_merge_options merge;
    struct pgo_sample_edits edits;
    uint64_t cold_count, cold_cutoff;
};

/* The bits that each pass adds are those of llvm/Support/Discriminator.h. */
static struct pgo_error *mask_up_to(const struct pgo_cli *cli, const char *pass, uint32_t *ret) {
    enum { BASE_BITS = 8, PASS_BITS = 6 };
    static const char *const passes[] = {"Base", "Pass1", "Pass2", "Pass3", "PassLast"};
    for (unsigned i = 0; i < G_N_ELEMENTS(passes); i++) {
        if (g_ascii_strcasecmp(pass, passes[i]) == 0) {
            *ret = (UINT64_C(1) << (BASE_BITS + i * PASS_BITS)) - 1;
            return NULL;
        }
    }
    return pgo_cli_misuse(cli, "--fs-discriminator-pass takes Base, Pass1 to Pass3 or PassLast, not `%s`",
                          pass);
}

static struct pgo_error *plan_edits(const struct pgo_cli *cli, const struct samples_options *o,
                                    struct plan *plan) {
    if (o->layout && !g_strv_contains((const char *[]){"nest", "flat", NULL}, o->layout))
        return pgo_cli_misuse(cli, "--convert-sample-profile-layout takes nest or flat, not `%s`", o->layout);
    struct pgo_sample_edits *edits = &plan->edits;
    *edits = (struct pgo_sample_edits){
        .remapping = o->remapping,
        .merge_cold = o->merge_cold,
        .trim_cold = o->trim_cold,
        .cold_count = o->cold_count ? &plan->cold_count : NULL,
        .cold_cutoff = o->cold_cutoff ? &plan->cold_cutoff : NULL,
        .duplicate_into_base = o->duplicate_into_base,
        .keep = o->function,
        .remove = o->no_function,
        .partial = o->partial,
        .flow_sensitive = o->flow_sensitive,
        .drop_symbols = o->drop_symbols,
        .symbol_list = o->symbol_list,
        .md5 = o->md5,
        .compress = o->compress,
        .split = o->split,
    };
    if (o->last_pass)
        PGO_TRY(mask_up_to(cli, o->last_pass, &edits->discriminator_mask));
    if (o->layout)
        edits->layout = strcmp(o->layout, "nest") == 0 ? PGO_LAYOUT_NEST : PGO_LAYOUT_FLAT;
    PGO_TRY(pgo_cli_number(cli, "output-size-limit", o->size_limit, 0, UINT64_MAX, &edits->size_limit));
    PGO_TRY(pgo_cli_number(cli, "sample-frame-depth-for-cold-context", o->cold_frames, 1, UINT32_MAX,
                           &edits->cold_frames));
    PGO_TRY(pgo_cli_number(cli, "profile-summary-cutoff-cold", o->cold_cutoff, 0, PGO_COLD_CUTOFF,
                           &plan->cold_cutoff));
    PGO_TRY(
        pgo_cli_number(cli, "profile-summary-cold-count", o->cold_count, 0, UINT64_MAX, &plan->cold_count));
    return pgo_cli_number(cli, "gcc-version", o->gcc_version, PGO_GCC_MIN_RELEASE, PGO_GCC_MAX_RELEASE,
                          &edits->gcc_release);
}

static struct pgo_error *choose_format(const struct pgo_cli *cli, const struct options *o,
                                       const struct pgo_format **format) {
    if ((o->format != NULL) + o->text + o->binary + o->extbinary > 1)
        return pgo_cli_misuse(cli, "give only one of -f, --text, --binary and --extbinary");
    if (o->format)
        PGO_TRY(pgo_format_named(o->format, format));
    else if (o->text)
        *format = &pgo_format_llvm_text;
    else if (o->binary)
        *format = &pgo_format_llvm_binary;
    else if (o->extbinary)
        *format = &pgo_format_llvm;
    if (o->samples.gcc_version && *format && *format != &pgo_format_gcc)
        return pgo_cli_misuse(cli, "--gcc-version goes only with -f gcc");
    return NULL;
}

/* It may replace a profile that it sums, but none of its lists. */
static struct pgo_error *check_output(const struct pgo_cli *cli, const struct options *o,
                                      const char *output) {
    PGO_TRY(pgo_cli_check_output(cli, output, o->lists));
    PGO_TRY(pgo_cli_check_output(cli, output, (char *[]){o->samples.remapping, NULL}));
    return pgo_cli_check_output(cli, output, (char *[]){o->samples.symbol_list, NULL});
}

static struct pgo_error *make_plan(const struct pgo_cli *cli, const struct options *o, struct plan *plan) {
    if (o->failure_mode && !g_strv_contains((const char *[]){"any", "all", "warn", NULL}, o->failure_mode))
        return pgo_cli_misuse(cli, "--failure-mode takes any, all or warn, not `%s`", o->failure_mode);
    struct pgo_merge_options *merge = &plan->merge;
    *merge = (struct pgo_merge_options){.parallel = cli->parallel,
                                        .edits = o->samples_option ? &plan->edits : NULL,
                                        .skip_bad = o->failure_mode && strcmp(o->failure_mode, "any") != 0,
                                        .in_place = o->in_place,
                                        .lossy = o->lossy};
    PGO_TRY(choose_format(cli, o, &merge->format));
    merge->output = !o->output && merge->format == &pgo_format_llvm_text ? "-" : o->output;
    PGO_TRY(check_output(cli, o, merge->output));
    return plan_edits(cli, &o->samples, plan);
}

static void print_tally(struct pgo_tally tally, const char *noun, const char *reason) {
    if (tally.functions)
        fprintf(stderr, "pgokit: left out %s samples of %s %s%s: %s\n", pgo_grouped(tally.samples).text,
                pgo_grouped(tally.functions).text, noun, pgo_plural(tally.functions), reason);
}

static void print_report(const struct pgo_merge_options *merge, uint32_t input_count,
                         struct pgo_merge_report *report) {
    if (report->replaced_input && input_count > 1 && !merge->in_place)
        fprintf(stderr, "pgokit: %s was also an input: the sum includes its earlier counts\n", merge->output);
    PGO_FOREACH (error, report->skipped)
        fprintf(stderr, "pgokit: skipped %s\n", (*error)->message);
    if (report->not_in_format)
        fprintf(stderr, "pgokit: left out %s: not part of the format\n", report->not_in_format);
    if (report->saturated_functions)
        fprintf(stderr, "pgokit: the total of %s function%s stopped at 2^%u - 1; use smaller weights\n",
                pgo_grouped(report->saturated_functions).text, pgo_plural(report->saturated_functions),
                g_bit_storage(report->max_count));
    pgo_conflicts_print(&report->conflicts);
    print_tally(report->cold_contexts, "context", "cold");
    print_tally(report->filtered, "function", "filtered by name");
    print_tally(report->over_limit, "function", "over the size limit");
    print_tally(report->namesakes, "function", "GCC before 16 cannot tell it from a hotter one of its name");
    for (unsigned i = 0; i < report->warnings->len; i++)
        fprintf(stderr, "pgokit: %s\n", (const char *)report->warnings->pdata[i]);
}

static json_t *json_left_out(struct pgo_merge_report *report) {
    json_t *skipped = json_array();
    PGO_FOREACH (error, report->skipped)
        json_array_append_new(skipped, pgo_json_text((*error)->message));
    json_t *left_out = json_pack("{so}", "inputs", skipped);
    if (pgo_format_family(report->format) == PGO_FAMILY_SAMPLES)
        pgo_json_extend(left_out, json_pack("{so so so so so}", "checksum_conflicts",
                                            pgo_json_conflicts(&report->conflicts), "cold_contexts",
                                            pgo_json_tally(report->cold_contexts), "filtered",
                                            pgo_json_tally(report->filtered), "over_size_limit",
                                            pgo_json_tally(report->over_limit), "namesakes",
                                            pgo_json_tally(report->namesakes)));
    json_object_set_new(left_out, "not_in_format",
                        report->not_in_format ? pgo_json_text(report->not_in_format) : json_null());
    return left_out;
}

static json_t *json_report(const char *output, uint32_t input_count, struct pgo_merge_report *report) {
    enum pgo_family family = pgo_format_family(report->format);
    json_t *object =
        json_pack("{so ss so}", "output", pgo_json_text(output), "format", pgo_format_name(report->format),
                  "inputs", pgo_json_count(input_count - report->skipped.len));
    if (family == PGO_FAMILY_COUNTS) {
        json_object_set_new(object, "binaries", pgo_json_count(report->binaries));
    } else {
        json_object_set_new(object, "functions", pgo_json_count(report->functions));
        json_object_set_new(object, "saturated_functions", pgo_json_count(report->saturated_functions));
    }
    json_t *warnings = json_array();
    for (unsigned i = 0; i < report->warnings->len; i++)
        json_array_append_new(warnings, pgo_json_text(report->warnings->pdata[i]));
    return pgo_json_extend(object,
                           json_pack("{so so}", "left_out", json_left_out(report), "warnings", warnings));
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
    PGO_TRY(parse_options(cli, &options));
    PGO_GUARD(pgo_inputs_deinit) pgo_inputs inputs = {0};
    PGO_TRY(list_inputs(cli, &options, &inputs));
    if (options.dump_inputs) {
        print_inputs(cli, inputs);
        return NULL;
    }
    struct plan plan = {0};
    PGO_TRY(make_plan(cli, &options, &plan));
    PGO_TRY(
        pgo_family_check_option(cli, pgo_inputs_family(inputs), PGO_FAMILY_SAMPLES, options.samples_option));

    PGO_OWNED(pgo_names) *names = pgo_names_create();
    PGO_GUARD(pgo_merge_report_deinit) struct pgo_merge_report report = {0};
    PGO_TRY(pgo_merge(names, inputs, &plan.merge, &report));
    pgo_cli_end_progress(cli);
    if (cli->json)
        pgo_json_print(json_report(plan.merge.output, inputs.len, &report));
    else
        print_report(&plan.merge, inputs.len, &report);
    return NULL;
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

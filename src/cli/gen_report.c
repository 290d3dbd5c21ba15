#include "cli/gen_report.h"

#include "base/share.h"
#include "cli/print.h"

#include <math.h>
#include <stdio.h>

/* Of the binaries that were left out, only so many are listed, and only the first with its remedy. */
enum { LISTED_ABSENTEES = 10 };

struct fate {
    const char *key, *reason;
};

static const struct fate sample_fates[PGO_SAMPLE_FATES] = {
    [PGO_SAMPLE_USED] = {"used", NULL},
    [PGO_SAMPLE_ELSEWHERE] = {"elsewhere", "in other code"},
    [PGO_SAMPLE_NO_BRANCHES] = {"no_branches", "without a branch stack"},
    [PGO_SAMPLE_FILTERED] = {"filtered", "with only some kinds of branch"},
};

static const struct fate range_fates[PGO_RANGE_FATES] = {
    [PGO_RANGE_USED] = {"used", NULL},
    [PGO_RANGE_NO_DEBUG_INFO] = {"no_debug_info", "in code without debug information"},
    [PGO_RANGE_IMPOSSIBLE] = {"impossible", "that the code cannot have run"},
    [PGO_RANGE_NO_CFG] = {"no_cfg", "in functions of which BOLT builds no control-flow graph"},
};

static const struct fate chain_fates[] = {{"used", NULL},
                                          {"frameless", "taken in a prologue or an epilogue"}};

static uint64_t sum_of(const uint64_t *counts, int fate_count) {
    uint64_t total = 0;
    for (int i = 0; i < fate_count; i++)
        pgo_accumulate(&total, counts[i]);
    return total;
}

static bool is_for_compiler(const struct pgo_product *product) {
    return pgo_format_family(product->format) == PGO_FAMILY_SAMPLES;
}

/* The factor by which the samples would have to grow, or 1. */
static double shortfall(const struct pgo_product *product, double threshold) {
    return product->density > 0 ? fmax(threshold / product->density, 1) : 1;
}

/* Text */

/* The first of the fates is to be used. */
static void print_fates(const char *label, const uint64_t *counts, const struct fate *fates, int fate_count) {
    uint64_t total = sum_of(counts, fate_count);
    if (total == 0)
        return;
    fprintf(stderr, "%-8s %s of %s used (%s)", label, pgo_grouped(counts[0]).text, pgo_grouped(total).text,
            pgo_percent(counts[0], total).text);
    const char *separator = "; dropped ";
    for (int i = 1; i < fate_count; i++) {
        if (counts[i]) {
            fprintf(stderr, "%s%s %s", separator, pgo_grouped(counts[i]).text, fates[i].reason);
            separator = ", ";
        }
    }
    fputs(counts[0] == total ? "; none dropped\n" : "\n", stderr);
}

static void print_absentee(const struct pgo_subject *subject, bool with_remedy) {
    const char *cause = subject->trouble->message;
    if (g_str_has_prefix(cause, subject->path) && g_str_has_prefix(cause + strlen(subject->path), ": "))
        cause += strlen(subject->path) + strlen(": ");
    fprintf(stderr, ": left out: %s\n", cause);
    if (with_remedy && subject->trouble->remedy)
        fprintf(stderr, "%17s(%s)\n", "", subject->trouble->remedy);
}

static void print_binaries(const struct pgo_gen *gen) {
    uint64_t total = sum_of(gen->tally.samples, PGO_SAMPLE_FATES);
    struct pgo_tally unlisted = {0};
    unsigned absentees = 0;
    PGO_FOREACH (subject, gen->subjects) {
        if (subject->trouble && ++absentees > LISTED_ABSENTEES) {
            pgo_tally_add(&unlisted, subject->samples);
            continue;
        }
        fprintf(stderr, "%-8s %6s  %s", subject == gen->subjects.at ? "binaries" : "",
                pgo_percent(subject->samples, total).text, subject->path);
        if (subject->trouble)
            print_absentee(subject, absentees == 1);
        else
            fputc('\n', stderr);
    }
    if (unlisted.functions)
        fprintf(stderr, "%15s  %s more left out; --json lists them\n",
                pgo_percent(unlisted.samples, total).text, pgo_grouped(unlisted.functions).text);
}

static void print_kind(const struct pgo_product *product) {
    if (!is_for_compiler(product))
        fputs("for BOLT", stderr);
    else if (product->gcc_release)
        fprintf(stderr, "for GCC %u (version %u)", product->gcc_release, product->traits.afdo_version);
    else
        fprintf(stderr, "%s-based%s%s%s", product->traits.probes ? "probe" : "line",
                product->traits.flow_sensitive ? ", flow-sensitive" : "",
                product->has_contexts ? ", context-sensitive" : "",
                product->traits.preinlined ? ", pre-inlined" : "");
}

static void print_losses(const struct pgo_product *product) {
    if (product->lacks_flags && product->traits.flow_sensitive)
        fputs(
            "note     this format cannot say that it is flow-sensitive: compile with -mllvm -profile-isfs\n",
            stderr);
    if (product->needs_lto)
        fputs("note     hot contexts cross source files: compile with -flto=thin, or else use --no-context\n",
              stderr);
    if (product->conflicts)
        fprintf(stderr, "dropped  the colder version of %u function%s of which there are several\n",
                product->conflicts, pgo_plural(product->conflicts));
    if (product->namesakes)
        fprintf(stderr,
                "dropped  %u function%s that GCC before 16 cannot tell from a hotter one of the same name\n",
                product->namesakes, pgo_plural(product->namesakes));
    if (product->unreadable_probes)
        fprintf(stderr, "dropped  %s probe%s past the 65,535th of a function, which Clang cannot read back\n",
                pgo_grouped(product->unreadable_probes).text, pgo_plural(product->unreadable_probes));
    if (product->trimmed.functions)
        fprintf(stderr, "dropped  %s cold function%s or context%s, with %s samples\n",
                pgo_grouped(product->trimmed.functions).text, pgo_plural(product->trimmed.functions),
                pgo_plural(product->trimmed.functions), pgo_grouped(product->trimmed.samples).text);
}

static void print_product(const struct pgo_product *product, double threshold) {
    if (product->format == &pgo_format_counts) {
        fprintf(stderr, "counts   %s: %u binar%s%s\n", product->path, product->binaries,
                product->binaries == 1 ? "y" : "ies", product->has_contexts ? ", with calling contexts" : "");
        return;
    }
    fprintf(stderr, "profile  %s: %s %s%s, ", product->path, pgo_grouped(product->functions).text,
            product->traits.contexts ? "context" : "function", pgo_plural(product->functions));
    print_kind(product);
    fputc('\n', stderr);
    print_losses(product);
    /* Estimated counts have no scale that the threshold would suit. */
    if (!is_for_compiler(product) || product->is_from_hits)
        return;
    fprintf(stderr, "density  %.1f", product->density);
    if (shortfall(product, threshold) > 1)
        fprintf(stderr, ", below the threshold of %g: record %.1f times as long, or sample more often\n",
                threshold, fmax(shortfall(product, threshold), 1.1));
    else
        fprintf(stderr, ", enough (the threshold is %g)\n", threshold);
}

static bool is_from_hits(const struct pgo_gen *gen) {
    PGO_FOREACH (product, gen->products)
        if (product->is_from_hits)
            return true;
    return false;
}

static void print_sample_fates(const struct pgo_gen *gen) {
    struct fate fates[PGO_SAMPLE_FATES];
    memcpy(fates, sample_fates, sizeof fates);
    if (gen->options->pid)
        fates[PGO_SAMPLE_ELSEWHERE].reason = "in other code or processes";
    print_fates("samples", gen->tally.samples, fates, PGO_SAMPLE_FATES);
}

static void print_text(const struct pgo_gen *gen, double threshold) {
    if (!gen->options->binaries || gen->subjects.len > 1)
        print_binaries(gen);
    print_sample_fates(gen);
    print_fates("chains", (uint64_t[]){gen->unwound, gen->frameless}, chain_fates, G_N_ELEMENTS(chain_fates));
    struct fate fates[PGO_RANGE_FATES];
    memcpy(fates, range_fates, sizeof fates);
    if (pgo_gen_family(gen->options) == PGO_FAMILY_BOLT)
        fates[PGO_RANGE_NO_DEBUG_INFO].reason = "in no known function";
    print_fates(is_from_hits(gen) ? "hits" : "ranges", gen->tally.ranges, fates, PGO_RANGE_FATES);
    PGO_FOREACH (product, gen->products)
        print_product(product, threshold);
    if (is_from_hits(gen))
        fputs("note     samples without branch stacks give only rough counts: `pgokit record` gets branches "
              "on any processor, for a much better profile\n",
              stderr);
}

/* JSON */

static json_t *fates_json(const uint64_t *counts, const struct fate *fates, int fate_count) {
    json_t *dropped = json_object();
    for (int i = 1; i < fate_count; i++)
        json_object_set_new(dropped, fates[i].key, pgo_json_count(counts[i]));
    return json_pack("{so so}", fates[0].key, pgo_json_count(counts[0]), "dropped", dropped);
}

static json_t *text_or_null(const char *text) {
    return text ? pgo_json_text(text) : json_null();
}

static json_t *binary_json(const struct pgo_subject *subject, uint64_t total) {
    const struct pgo_error none = {0}, *trouble = subject->trouble ?: &none;
    return json_pack("{so so so sf so so so}", "path", pgo_json_text(subject->path), "build_id",
                     text_or_null(pgo_build_id_is_known(&subject->build_id)
                                      ? pgo_build_id_text(&subject->build_id).text
                                      : NULL),
                     "samples", pgo_json_count(subject->samples), "share", pgo_share(subject->samples, total),
                     "output", text_or_null(subject->output), "left_out", text_or_null(trouble->message),
                     "remedy", text_or_null(trouble->remedy));
}

static json_t *product_json(const struct pgo_product *product, double threshold) {
    json_t *json = json_pack("{so ss sb sb}", "output", pgo_json_text(product->path), "format",
                             pgo_format_name(product->format), "contexts", product->has_contexts,
                             "has_branches", !product->is_from_hits);
    if (product->format != &pgo_format_counts)
        json_object_set_new(json, "functions", json_integer(product->functions));
    if (product->gcc_release)
        json_object_update_new(json, json_pack("{si si}", "gcc_release", (int)product->gcc_release,
                                               "namesakes", (int)product->namesakes));
    if (is_for_compiler(product))
        json_object_update_new(
            json,
            json_pack("{sb ss sb sb sI so so sf sf}", "needs_lto", product->needs_lto, "kind",
                      product->traits.probes ? "probe" : "line", "flow_sensitive",
                      product->traits.flow_sensitive, "preinlined", product->traits.preinlined, "conflicts",
                      (json_int_t)product->conflicts, "trimmed", pgo_json_count(product->trimmed.functions),
                      "unreadable_probes", pgo_json_count(product->unreadable_probes), "density",
                      product->density, "record_longer", shortfall(product, threshold)));
    return json;
}

static void print_json(const struct pgo_gen *gen, double threshold) {
    json_t *outputs = json_array(), *binaries = json_array(), *notes = json_array();
    PGO_FOREACH (product, gen->products)
        json_array_append_new(outputs, product_json(product, threshold));
    PGO_FOREACH (subject, gen->subjects)
        json_array_append_new(binaries, binary_json(subject, sum_of(gen->tally.samples, PGO_SAMPLE_FATES)));
    PGO_FOREACH (note, gen->notes)
        json_array_append_new(notes, pgo_json_text(*note));
    const struct pgo_gaps *gaps = &gen->gaps;
    json_t *json = product_json(gen->products.at, threshold);
    json_object_update_new(
        json,
        json_pack(
            "{so so so sf si so so s{sb so so so so} so}", "samples",
            fates_json(gen->tally.samples, sample_fates, PGO_SAMPLE_FATES), "chains",
            fates_json((uint64_t[]){gen->unwound, gen->frameless}, chain_fates, G_N_ELEMENTS(chain_fates)),
            "ranges", fates_json(gen->tally.ranges, range_fates, PGO_RANGE_FATES), "density_threshold",
            threshold, "density_cutoff", (int)gen->options->density_cutoff, "binaries", binaries, "outputs",
            outputs, "recordings", "cut_short", gaps->is_cut_short, "whole_bytes",
            pgo_json_count(gaps->whole_bytes), "expected_bytes", pgo_json_count(gaps->expected_bytes),
            "lost_records", pgo_json_count(gaps->lost_records), "unknown_records",
            pgo_json_count(gaps->unknown_records), "notes", notes));
    pgo_json_print(json);
}

void pgo_gen_report(const struct pgo_gen *gen, double density_threshold, bool json) {
    (json ? print_json : print_text)(gen, density_threshold);
}

/* Opening, summarising and writing a profile of any family. */
#include "api/profile.h"

#include "api/function.h"
#include "format/bolt.h"
#include "format/counts.h"
#include "format/kinds.h"
#include "format/reader.h"
#include "profile/bolt_view.h"

struct pgo_error *pgo_api_profile_init(struct pgokit_profile *profile, const char *path, unsigned threads) {
    PGO_TRY(pgo_api_require(path, "profile"));
    profile->path = g_strdup(path);
    profile->parallel = pgo_api_parallel(threads);
    profile->names = pgo_names_create();
    PGO_GUARD(pgo_file_deinit) struct pgo_file file = {0};
    PGO_TRY(pgo_file_init(&file, path));
    PGO_TRY(pgo_format_of_file(&file, &profile->format));
    switch (pgo_format_family(profile->format)) {
    case PGO_FAMILY_BOLT:
        return pgo_bolt_read(profile->names, &file, &profile->bolt);
    case PGO_FAMILY_COUNTS:
        return pgo_ledger_read(&file, &profile->ledger);
    default:
        return pgo_profile_read_file(profile->names, &file, &profile->parallel, NULL, &profile->samples);
    }
}

static void forget_functions(struct pgokit_profile *profile) {
    PGO_FREE(profile->hottest_first);
    g_clear_pointer(&profile->by_name, g_hash_table_unref);
}

void pgo_api_profile_deinit(struct pgokit_profile *profile) {
    forget_functions(profile);
    pgo_ledger_deinit(&profile->ledger);
    pgo_profile_destroy(profile->samples);
    pgo_bolt_profile_destroy(profile->bolt);
    pgo_names_destroy(profile->names);
    g_free(profile->path);
}

struct pgokit_error *pgokit_profile_open(const char *path, const struct pgokit_open_options *options,
                                         struct pgokit_profile **ret) {
    struct pgokit_profile *profile = g_new0(struct pgokit_profile, 1);
    struct pgo_error *error = pgo_api_profile_init(profile, path, options ? options->threads : 0);
    if (!error && !profile->samples)
        profile->samples = profile->bolt ? pgo_bolt_view(profile->bolt) : pgo_profile_create(profile->names);
    if (!error && ret)
        profile->hottest_first = pgo_profile_hottest_first(profile->samples);
    else
        g_clear_pointer(&profile, pgokit_profile_destroy);
    if (ret)
        *ret = profile;
    return pgo_api_error(error);
}

void pgokit_profile_destroy(struct pgokit_profile *profile) {
    if (profile)
        pgo_api_profile_deinit(profile);
    g_free(profile);
}

const char *pgokit_profile_format(const struct pgokit_profile *profile) {
    return pgo_format_name(profile->format);
}

struct pgokit_summary pgokit_profile_summary(const struct pgokit_profile *profile) {
    if (pgo_format_family(profile->format) == PGO_FAMILY_COUNTS)
        return (struct pgokit_summary){.samples = profile->ledger.samples[PGO_SAMPLE_USED]};
    const struct pgo_summary summary = pgo_profile_summary(profile->samples, &profile->parallel);
    return (struct pgokit_summary){summary.samples, pgo_summary_hot(&summary), pgo_summary_cold(&summary),
                                   profile->samples->traits.probes, profile->samples->traits.contexts};
}

bool pgokit_profile_binary(const struct pgokit_profile *profile, size_t index, struct pgokit_binary *ret) {
    if (index >= profile->ledger.entries.len)
        return false;
    const struct pgo_ledger_entry *entry = &profile->ledger.entries.at[index];
    if (ret)
        *ret = pgo_api_binary(entry->path, &entry->build_id, entry->samples);
    return true;
}

struct filter {
    bool (*keep)(const struct pgokit_function *, void *);
    void *context;
};

static bool apply_filter(struct pgo_function *function, void *context) {
    const struct filter *filter = context;
    return filter->keep(pgo_api_function(function), filter->context);
}

struct pgokit_error *
pgokit_profile_filter(struct pgokit_profile *profile,
                      bool (*keep)(const struct pgokit_function *function, void *context), void *context) {
    enum pgo_family family = pgo_format_family(profile->format);
    if (family != PGO_FAMILY_SAMPLES)
        return pgo_api_error(pgo_family_refuse(profile->path, family, "a filter"));
    pgo_profile_filter(profile->samples, apply_filter, &(struct filter){keep, context});
    forget_functions(profile);
    profile->hottest_first = pgo_profile_hottest_first(profile->samples);
    return NULL;
}

static struct pgo_error *write_profile(const struct pgokit_profile *profile, const char *path,
                                       struct pgokit_write_options options, struct pgokit_losses *losses) {
    const struct pgo_format *format = profile->format;
    enum pgo_family family = pgo_format_family(format);
    PGO_TRY(pgo_api_require(path, "output"));
    PGO_TRY(pgo_api_format(options.format, &format));
    PGO_TRY(pgo_family_check_output(family, format));
    if (family != PGO_FAMILY_SAMPLES && (options.md5 || options.compress))
        return pgo_family_refuse(profile->path, family, "a write with these options");
    if (family == PGO_FAMILY_COUNTS)
        return pgo_ledger_write(&profile->ledger, path);
    if (family == PGO_FAMILY_BOLT) {
        losses->features = profile->bolt->header.skipped_key;
        return pgo_bolt_write_as(profile->bolt, format, options.lossy, path);
    }
    struct pgo_write_report written = {0};
    const struct pgo_write_options how = {pgo_api_parallel(options.threads), .md5 = options.md5,
                                          .compress = options.compress, .lossy = options.lossy,
                                          .report = &written};
    PGO_TRY(pgo_profile_write(profile->samples, format, &how, path));
    *losses = pgo_api_losses(profile->samples, &written);
    return NULL;
}

struct pgokit_error *pgokit_profile_write(const struct pgokit_profile *profile, const char *path,
                                          const struct pgokit_write_options *options,
                                          struct pgokit_losses *losses) {
    struct pgokit_losses lost = {0};
    struct pgo_error *error =
        write_profile(profile, path, PGO_API_OPTIONS(pgokit_write_options, options), &lost);
    if (losses)
        *losses = lost;
    return pgo_api_error(error);
}

#include "api/api.h"

const char *pgokit_version(void) {
    return PGOKIT_VERSION;
}

const char *pgokit_error_message(const struct pgokit_error *error) {
    return ((const struct pgo_error *)error)->message;
}

const char *pgokit_error_remedy(const struct pgokit_error *error) {
    return ((const struct pgo_error *)error)->remedy;
}

void pgokit_error_destroy(struct pgokit_error *error) {
    pgo_error_destroy((struct pgo_error *)error);
}

struct pgo_error *pgo_api_require(const void *argument, const char *name) {
    return argument ? NULL : pgo_error_create("no %s given", name);
}

const char *const *pgo_api_list(const char *const *list) {
    return list && *list ? list : NULL;
}

struct pgo_parallel pgo_api_parallel(unsigned threads) {
    return (struct pgo_parallel){.threads = MIN(threads, PGO_MAX_THREADS)};
}

struct pgo_error *pgo_api_format(const char *name, const struct pgo_format **format) {
    return name ? pgo_format_named(name, format) : NULL;
}

uint64_t pgo_api_conflicting_samples(pgo_conflicts conflicts) {
    uint64_t samples = 0;
    PGO_FOREACH (conflict, conflicts)
        pgo_accumulate(&samples, conflict->samples);
    return samples;
}

struct pgokit_losses pgo_api_losses(const struct pgo_profile *profile,
                                    const struct pgo_write_report *written) {
    return (struct pgokit_losses){pgo_api_conflicting_samples(profile->conflicts), written->namesakes.samples,
                                  written->features != 0};
}

struct pgokit_binary pgo_api_binary(const char *path, const struct pgo_build_id *id, uint64_t samples) {
    struct pgokit_binary binary = {path, .samples = samples};
    g_strlcpy(binary.build_id, pgo_build_id_text(id).text, sizeof binary.build_id);
    return binary;
}

#include "refresh/evidence.h"

#include "base/output.h"

#include <sys/stat.h>

static struct pgo_error *refuse(const char *cause, const char *remedy) {
    return pgo_error_advise(pgo_error_create("%s", cause), "%s", remedy);
}

static struct pgo_error *settle_sources(struct pgo_evidence *evidence) {
    if (evidence->new_source && !evidence->old_source)
        return refuse("--new-source needs --old-source to compare it with", "name both, or neither");
    if (evidence->old_source && !evidence->old_binary)
        return refuse("--old-source needs --old: only the binary knows the files and lines of the profile",
                      "add --old with the binary that was profiled");
    evidence->new_source = evidence->new_source ?: ".";
    return NULL;
}

struct pgo_error *pgo_evidence_settle_for_samples(struct pgo_evidence *evidence, bool has_probes) {
    PGO_TRY(settle_sources(evidence));
    if (!evidence->targets && !evidence->old_source)
        return refuse(
            "no new code given",
            "name a binary or IR with --new (for check, --against), or give --old and --old-source");
    if (!evidence->targets && has_probes)
        return refuse("a probe profile needs the new binary or IR: sources do not show probes",
                      "build the new code, and name that with --new (for check, --against)");
    return NULL;
}

struct pgo_error *pgo_evidence_settle_for_bolt(struct pgo_evidence *evidence) {
    if (!evidence->old_binary || !evidence->targets || evidence->targets[1])
        return refuse("a profile for BOLT needs two binaries",
                      "give --old, which was recorded, and one --new");
    return settle_sources(evidence);
}

struct pgo_error *pgo_evidence_check_for_verdicts(const struct pgo_evidence *evidence) {
    if (evidence->old_binary || evidence->old_source || evidence->new_source ||
        (evidence->targets && evidence->targets[1]))
        return refuse("a profile for BOLT is checked against one binary, and nothing else",
                      "give one --against");
    return NULL;
}

static off_t size_of(const char *path) {
    struct stat status;
    return path && stat(path, &status) == 0 ? status.st_size : 0;
}

struct pgo_parallel pgo_evidence_parallel(const struct pgo_evidence *evidence, struct pgo_parallel wanted) {
    enum { TINY = 128 << 10 };
    off_t size = size_of(evidence->old_binary);
    for (const char *const *target = evidence->targets; target && *target; target++)
        size += size_of(*target);
    if (!wanted.threads && size < TINY)
        wanted.threads = 1;
    return wanted;
}

struct pgo_error *pgo_evidence_check_output(const struct pgo_evidence *evidence, const char *output) {
    PGO_TRY(pgo_output_spare(output, evidence->targets));
    return pgo_output_spare(output, (const char *[]){evidence->old_binary, NULL});
}

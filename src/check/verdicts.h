/* How well a profile for BOLT fits a binary. */
#pragma once

#include "check/bolt.h"

struct pgo_verdicts {
    struct pgo_elf elf;
    struct pgo_machine_program *program;
    struct pgo_bolt_attachment attachment; /* by state, and the hottest first */
    uint64_t samples;
    double stale_percent; /* stale or ignored, of those and the valid */
};

/* `verdicts` starts zeroed, and needs pgo_verdicts_deinit() even after a failure. */
struct pgo_error *pgo_verdicts_init(struct pgo_verdicts *verdicts, const struct pgo_bolt_profile *profile,
                                    const char *binary, const struct pgo_bolt_attach_options *options);
void pgo_verdicts_deinit(struct pgo_verdicts *verdicts);

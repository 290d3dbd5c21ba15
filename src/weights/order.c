#include "weights/order.h"

#include "cfg/callers_first.h"
#include "weights/records.h"

/* An inlinee that the module does not define may be a part of its caller there, as rustc inlines early. */
static void add_calls(const struct pgo_annotation *job, const struct pgo_name *caller,
                      const struct pgo_samples *samples, pgo_counted_calls *calls) {
    if (pgo_annotation_definition(job, samples->name)) {
        PGO_PUSH(*calls, (struct pgo_counted_call){caller, samples->name, pgo_inlinee_entries(job, samples)});
        caller = samples->name;
    }
    if (!caller)
        return;
    /* With contexts, the inlinees stand for all calls. */
    PGO_FOREACH (target, samples->targets)
        if (!job->traits.contexts && pgo_annotation_definition(job, target->name))
            PGO_PUSH(*calls, (struct pgo_counted_call){caller, target->name, target->count});
    PGO_FOREACH (inlinee, samples->inlinees)
        add_calls(job, caller, *inlinee, calls);
}

pgo_ir_functions pgo_order_callers_first(const struct pgo_annotation *job) {
    PGO_LOCAL(pgo_counted_calls, calls);
    PGO_FOREACH (function, job->profile->functions)
        add_calls(job, NULL, &(*function)->samples, &calls);
    uint32_t count;
    g_autofree const struct pgo_name **names = pgo_callers_first(job->names, calls, 0, &count);
    pgo_ir_functions order = {0};
    for (uint32_t i = 0; i < count; i++)
        PGO_PUSH(order, pgo_annotation_definition(job, names[i]));
    return order;
}

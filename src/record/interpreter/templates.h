/* Machine code that does what the handlers of the commonest operations do.
 *
 * It keeps a handler's convention, with the machine in RDI, and holds no state in other registers, so it can
 * be entered at any operation and left at any. For anything out of the ordinary, such as a page that is not
 * in the TLB, it leaves for the operation's handler before it has changed anything. */
#pragma once

#include "record/interpreter/emit.h"

struct pgo_template {
    struct pgo_emitter *out;
    const struct pgo_op *op;
    uint32_t offset;       /* of the operation, which the code below takes in ESI */
    const uint8_t *exit;   /* to jump to; it leaves for the handler */
    const uint8_t *detour; /* to call; it halts, resumes, and returns with the next handler in RAX */
    bool are_flags_needed; /* after the operation */
    uint16_t live_flags;   /* those that the processor has before it, and is then set to those after it */
};

/* Whether the flags are needed before `op`, given whether they are after it. */
bool pgo_template_needs_flags(const struct pgo_op *op, bool are_needed_after);

/* Emits the code, and returns whether it can stand in for the handler: whether it does more than leave for
 * that, and does not rely on `live_flags`. */
bool pgo_template_emit(struct pgo_template *template);

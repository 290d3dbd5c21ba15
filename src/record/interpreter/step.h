/* How one instruction ended. */
#pragma once

#include "record/interpreter/interpreter.h"

enum pgo_op_step {
    PGO_STEP_NEXT,
    PGO_STEP_TAKEN,    /* it branched to the machine's `target` */
    PGO_STEP_UNKNOWN,  /* it did not run, and its results are to become unknown */
    PGO_STEP_ONWARD,   /* not an instruction: the next one was decoded elsewhere, or not yet */
    PGO_STEP_STRADDLE, /* it runs over into the next page, and so was decoded elsewhere */
    PGO_STEP_END,      /* plus an enum pgo_burst_end */

};

#define PGO_END(reason) ((enum pgo_op_step)(PGO_STEP_END + PGO_BURST_##reason))

#define PGO_TRY_STEP(call)               \
    do {                                 \
        enum pgo_op_step step_ = (call); \
        if (step_ != PGO_STEP_NEXT)      \
            return step_;                \
    } while (0)

/* For the bodies of handlers, which are compiled once for each constant size and form. */
#define PGO_INLINE static inline __attribute__((always_inline))

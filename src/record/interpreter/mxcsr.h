/* During a burst, the processor's MXCSR holds the thread's rounding mode and gathers its exception flags. */
#pragma once

#include "base/guard.h"

#include <xmmintrin.h>

static inline unsigned pgo_mxcsr_set_aside(void) {
    unsigned saved = _mm_getcsr();
    _mm_setcsr(_MM_MASK_MASK);
    return saved;
}

static inline void pgo_mxcsr_restore(const unsigned *saved) {
    _mm_setcsr(*saved);
}

/* Opens a scope that has the default MXCSR and leaves no trace in the outer one. It belongs around calls of
 * code that may use floating point, as GLib's tables do when they grow. */
#define PGO_USE_OWN_MXCSR \
    PGO_GUARD(pgo_mxcsr_restore) __attribute__((unused)) unsigned outer_mxcsr_ = pgo_mxcsr_set_aside()

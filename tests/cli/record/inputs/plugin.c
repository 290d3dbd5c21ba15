#include "busy.h"

BUSY(NAME)

void (*const entry)(long) = NAME; /* NOLINT(misc-use-internal-linkage): dlsym() looks for it */

/* Starts the command to be recorded. */
#pragma once

#include "record/relay.h"

/* The command gets the recorder's environment, descriptors, limits and signal handling. It is not run if it
 * could not be traced. The caller adopts its orphans, and has to wait for them. */
struct pgo_error *pgo_launch(char *const *command, const struct pgo_relay *relay, pid_t *ret);

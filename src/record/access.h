/* Why a process cannot be traced, and what to do about it. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* Fails if the recorder could not hold and read `pid`. The process notices nothing. */
struct pgo_error *pgo_access_check(pid_t pid);

/* Fails if the file at `path` would run with privileges that put it out of reach. */
struct pgo_error *pgo_access_check_program(const char *path);

/* Explains why ptrace refused a thread; NULL if it has just ended, or changed its id. */
struct pgo_error *pgo_access_explain(pid_t tid);

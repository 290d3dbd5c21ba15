/* A progress line on standard error, which appears only once the work has proved to be long. */
#pragma once

#include <stddef.h>

struct pgo_meter;

struct pgo_meter *pgo_meter_create(void);

/* Erases the line. */
void pgo_meter_destroy(struct pgo_meter *meter);

/* A progress callback for `struct pgo_parallel`, whose context is a meter. */
void pgo_meter_update(void *context, const char *activity, size_t done, size_t total);

#include "cli/meter.h"

#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

enum { FIRST_DELAY_US = 400000, INTERVAL_US = 100000 };

#define ERASE_LINE "\r\033[K"

struct pgo_meter {
    _Atomic gint64 next_update_us;
    atomic_bool shown;
};

struct pgo_meter *pgo_meter_create(void) {
    struct pgo_meter *meter = g_new0(struct pgo_meter, 1);
    meter->next_update_us = g_get_monotonic_time() + FIRST_DELAY_US;
    return meter;
}

void pgo_meter_destroy(struct pgo_meter *meter) {
    if (meter && meter->shown)
        fputs(ERASE_LINE, stderr);
    g_free(meter);
}

void pgo_meter_update(void *context, const char *activity, size_t done, size_t total) {
    struct pgo_meter *meter = context;
    gint64 now = g_get_monotonic_time();
    if (now < meter->next_update_us)
        return;
    meter->next_update_us = now + INTERVAL_US;
    meter->shown = true;
    fprintf(stderr, ERASE_LINE "%s: %zu%%", activity, 100 * done / total);
}

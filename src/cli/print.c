#include "cli/print.h"

#include "profile/overlap.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>

struct pgo_numeral pgo_grouped(uint64_t number) {
    struct pgo_numeral digits, grouped = {0};
    int len = snprintf(digits.text, sizeof digits.text, "%" PRIu64, number);
    char *out = grouped.text;
    for (int i = 0; i < len; i++) {
        if (i > 0 && (len - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits.text[i];
    }
    return grouped;
}

struct pgo_numeral pgo_percent(uint64_t part, uint64_t whole) {
    double percent = 100 * pgo_share(part, whole);
    if (part > 0 && percent < 0.05)
        return (struct pgo_numeral){"<0.1%"};
    if (part < whole && percent >= 99.95)
        return (struct pgo_numeral){">99.9%"};
    struct pgo_numeral numeral;
    snprintf(numeral.text, sizeof numeral.text, "%.1f%%", percent);
    return numeral;
}

json_t *pgo_json_text(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *pgo_json_count(uint64_t count) {
    return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

void pgo_json_print(json_t *value) {
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(value);
}

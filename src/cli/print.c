#include "cli/print.h"

#include "base/share.h"

#include <glib.h>
#include <stdio.h>

char *pgo_put_grouped(char *at, uint64_t number) {
    if (number < 1000)
        return pgo_put_decimal(at, number);
    unsigned group = number % 1000;
    const char text[] = {',', (char)('0' + group / 100), (char)('0' + group / 10 % 10),
                         (char)('0' + group % 10)};
    return pgo_put_bytes(pgo_put_grouped(at, number / 1000), text, sizeof text);
}

struct pgo_numeral pgo_grouped(uint64_t number) {
    struct pgo_numeral numeral;
    *pgo_put_grouped(numeral.text, number) = '\0';
    return numeral;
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

void pgo_print_if_full(struct pgo_buffer *text) {
    enum { FULL = 1 << 16 };
    if (text->len < FULL)
        return;
    fwrite(text->at, 1, text->len, stdout);
    text->len = 0;
}

void pgo_print_and_free(struct pgo_buffer *text) {
    if (text->len)
        fwrite(text->at, 1, text->len, stdout);
    pgo_buffer_deinit(text);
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

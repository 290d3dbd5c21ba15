/*
 * Makes up a shop's orders in CSV, then sums a formula over them ROUNDS times.
 *
 *     query SEED ROUNDS [FORMULA]
 *
 * Only a profile can tell the compiler that quotes and errors are rare, and where the evaluator's calls go.
 */
#include "formula.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { ORDERS = 10000 };

static const char revenue[] = "(price * quantity * (1 + tax / 100) - discount) * (paid = 1 & quantity > 0)";

static unsigned pick(uint64_t *random, unsigned below) {
    *random = *random * 6364136223846793005u + 1442695040888963407u; /* Knuth's MMIX generator */
    return (*random >> 33) % below;
}

static void make_orders(uint64_t random, FILE *out) {
    fputs("id,country,price,quantity,tax,discount,paid,note\n", out);
    for (int i = 0; i < ORDERS; i++) {
        fprintf(out, "%d,%s,", 100000 + i, pick(&random, 4) ? "DE" : "FR");
        fprintf(out, "%.2f,", 10 + pick(&random, 9000) / 100.0);
        fprintf(out, "%u,19,", 1 + pick(&random, 5));
        fprintf(out, "%s,", pick(&random, 20) ? "0" : "2.5");
        fprintf(out, "%d,", pick(&random, 50) != 0);
        fprintf(out, "%s\n", pick(&random, 100) ? "" : "\"ring twice, then \"\"wait\"\"\"");
    }
}

static bool add_up(FILE *orders, const char *text, double *sum) {
    if (fseek(orders, 0, SEEK_SET) != 0)
        return false;
    struct csv_reader reader = {.file = orders};
    struct csv_row row = {0};
    struct formula *formula = csv_next(&reader, &row) ? formula_parse(text, &row) : NULL;
    bool is_formula = formula != NULL;
    if (!is_formula)
        fprintf(stderr, "query: not a formula: %s\n", text);
    while (is_formula && csv_next(&reader, &row))
        *sum += formula_value(formula, &row);
    formula_free(formula);
    free(row.text);
    return is_formula && !reader.failed;
}

int main(int argc, char **argv) {
    if (argc != 3 && argc != 4) {
        fputs("usage: query SEED ROUNDS [FORMULA]\n", stderr);
        return 2;
    }
    FILE *orders = tmpfile();
    if (!orders) {
        perror("query");
        return 1;
    }
    make_orders(strtoull(argv[1], NULL, 10), orders);
    double sum = 0;
    bool ok = true;
    for (long rounds = strtol(argv[2], NULL, 10); ok && rounds > 0; rounds--)
        ok = add_up(orders, argc == 4 ? argv[3] : revenue, &sum);
    fclose(orders);
    printf("%.2f\n", sum);
    return ok ? 0 : 1;
}

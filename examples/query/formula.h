/* Formulas over the fields of a row, such as "(price * quantity - discount) * (status = 1)".
 * From the loosest to the tightest, the operators are |, &, the comparisons = < >, + -, and * /. */
#pragma once

#include "csv.h"

struct formula;

/* `header` names the fields. NULL if the text is no formula. */
struct formula *formula_parse(const char *text, const struct csv_row *header);
void formula_free(struct formula *formula);

double formula_value(const struct formula *formula, const struct csv_row *row);

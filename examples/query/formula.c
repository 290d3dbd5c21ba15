#include "formula.h"

#include <stdlib.h>
#include <string.h>

typedef double evaluator(const struct formula *formula, const struct csv_row *row);

struct formula {
    evaluator *evaluate;
    char symbol; /* of an operator */
    struct formula *left, *right;
    size_t field;
    double constant;
};

static double constant(const struct formula *formula, const struct csv_row *row) {
    (void)row;
    return formula->constant;
}

static double field(const struct formula *formula, const struct csv_row *row) {
    return csv_number(csv_field(row, formula->field));
}

static double operation(const struct formula *formula, const struct csv_row *row) {
    double left = formula->left->evaluate(formula->left, row);
    double right = formula->right->evaluate(formula->right, row);
    switch (formula->symbol) {
    case '|':
        return left != 0 || right != 0;
    case '&':
        return left != 0 && right != 0;
    case '=':
        return left == right;
    case '<':
        return left < right;
    case '>':
        return left > right;
    case '+':
        return left + right;
    case '-':
        return left - right;
    case '*':
        return left * right;
    default:
        return right == 0 ? 0 : left / right;
    }
}

double formula_value(const struct formula *formula, const struct csv_row *row) {
    return formula->evaluate(formula, row);
}

struct parser {
    const char *at;
    const struct csv_row *header;
    bool failed;
};

static struct formula *create(struct formula parts) {
    struct formula *formula = malloc(sizeof *formula);
    if (!formula)
        abort();
    *formula = parts;
    return formula;
}

void formula_free(struct formula *formula) {
    if (!formula)
        return;
    formula_free(formula->left);
    formula_free(formula->right);
    free(formula);
}

static bool take_one_of(struct parser *parser, const char *symbols) {
    parser->at += strspn(parser->at, " ");
    if (*parser->at == '\0' || !strchr(symbols, *parser->at))
        return false;
    parser->at++;
    return true;
}

static struct formula *parse_level(struct parser *parser, size_t level);

static struct formula *parse_operand(struct parser *parser) {
    if (take_one_of(parser, "(")) {
        struct formula *inner = parse_level(parser, 0);
        parser->failed |= !take_one_of(parser, ")");
        return inner;
    }
    const char *word = parser->at;
    size_t length = strcspn(word, " |&=<>+-*/()");
    parser->at += length;
    for (size_t i = 0; i < parser->header->field_count; i++) {
        const char *name = csv_field(parser->header, i);
        if (strlen(name) == length && memcmp(name, word, length) == 0)
            return create((struct formula){field, .field = i});
    }
    parser->failed |= length == 0 || strspn(word, "0123456789.") != length;
    return create((struct formula){constant, .constant = csv_number(word)});
}

static struct formula *parse_level(struct parser *parser, size_t level) {
    static const char *const operators[] = {"|", "&", "=<>", "+-", "*/", NULL};
    if (!operators[level])
        return parse_operand(parser);
    struct formula *left = parse_level(parser, level + 1);
    while (take_one_of(parser, operators[level])) {
        char symbol = parser->at[-1];
        left = create((struct formula){operation, symbol, left, .right = parse_level(parser, level + 1)});
    }
    return left;
}

struct formula *formula_parse(const char *text, const struct csv_row *header) {
    struct parser parser = {text, header, false};
    struct formula *formula = parse_level(&parser, 0);
    if (!parser.failed && *parser.at == '\0')
        return formula;
    formula_free(formula);
    return NULL;
}

/*
 * Makes up a web server's log in JSON, then parses it ROUNDS times and prints a summary.
 *
 *     logstats SEED ROUNDS
 *
 * The parser is general: it handles escapes, fractions and errors, and reports through callbacks. Only a
 * profile can tell the compiler that those cases are rare, and which callbacks to inline.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 64, MAX_STRING = 256, LOG_ENTRIES = 10000 };

struct handler {
    void (*key)(void *context, const char *text, size_t length);
    void (*string)(void *context, const char *text, size_t length);
    void (*number)(void *context, double value);
};

struct parser {
    const char *start, *at; /* in text that ends with a NUL */
    int depth;
    char string[MAX_STRING];
    size_t length;
    const struct handler *handler;
    void *context;
};

static bool fail(const struct parser *parser, const char *problem) {
    fprintf(stderr, "logstats: byte %td: %s\n", parser->at - parser->start, problem);
    return false;
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static char peek_token(struct parser *parser) {
    while (*parser->at == ' ' || *parser->at == '\n' || *parser->at == '\t' || *parser->at == '\r')
        parser->at++;
    return *parser->at;
}

static bool take(struct parser *parser, char c) {
    if (peek_token(parser) != c)
        return false;
    parser->at++;
    return true;
}

static bool append(struct parser *parser, char c) {
    if (parser->length == MAX_STRING)
        return fail(parser, "string too long");
    parser->string[parser->length++] = c;
    return true;
}

/* All of JSON's escapes but \u. */
static bool parse_escape(struct parser *parser) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = memchr(letters, *parser->at, sizeof letters - 1);
    if (!letter)
        return fail(parser, "unknown escape");
    parser->at++;
    return append(parser, meanings[letter - letters]);
}

static bool parse_string(struct parser *parser) {
    if (!take(parser, '"'))
        return fail(parser, "expected a string");
    parser->length = 0;
    for (char c; (c = *parser->at++) != '"';) {
        if ((unsigned char)c < ' ')
            return fail(parser, "unterminated string");
        if (!(c == '\\' ? parse_escape(parser) : append(parser, c)))
            return false;
    }
    return true;
}

/* Decimals, with no exponent. */
static bool parse_number(struct parser *parser) {
    bool negative = take(parser, '-');
    if (!is_digit(*parser->at))
        return fail(parser, "expected a value");
    uint64_t digits = 0;
    double scale = negative ? -1 : 1;
    while (is_digit(*parser->at))
        digits = digits * 10 + (*parser->at++ - '0');
    if (*parser->at == '.')
        for (parser->at++; is_digit(*parser->at); scale /= 10)
            digits = digits * 10 + (*parser->at++ - '0');
    parser->handler->number(parser->context, (double)digits * scale);
    return true;
}

static bool parse_word(struct parser *parser, const char *word) {
    for (; *word; word++, parser->at++)
        if (*parser->at != *word)
            return fail(parser, "unknown word");
    return true;
}

static bool parse_key(struct parser *parser) {
    if (!parse_string(parser))
        return false;
    parser->handler->key(parser->context, parser->string, parser->length);
    return take(parser, ':') || fail(parser, "expected a colon");
}

static bool parse_value(struct parser *parser);

/* An object if `closer` is a brace, an array if it is a bracket. */
static bool parse_container(struct parser *parser, char closer) {
    parser->at++;
    if (take(parser, closer))
        return true;
    if (++parser->depth > MAX_DEPTH)
        return fail(parser, "nested too deeply");
    do {
        if ((closer == '}' && !parse_key(parser)) || !parse_value(parser))
            return false;
    } while (take(parser, ','));
    parser->depth--;
    return take(parser, closer) || fail(parser, "expected a comma");
}

static bool parse_value(struct parser *parser) {
    switch (peek_token(parser)) {
    case '{':
        return parse_container(parser, '}');
    case '[':
        return parse_container(parser, ']');
    case 't':
        return parse_word(parser, "true");
    case 'f':
        return parse_word(parser, "false");
    case 'n':
        return parse_word(parser, "null");
    case '"':
        if (!parse_string(parser))
            return false;
        parser->handler->string(parser->context, parser->string, parser->length);
        return true;
    default:
        return parse_number(parser);
    }
}

struct stats {
    enum { OTHER, METHOD, STATUS, MILLISECONDS } field;
    long requests, posts, errors;
    double milliseconds;
};

static bool equals(const char *text, size_t length, const char *word) {
    return length == strlen(word) && memcmp(text, word, length) == 0;
}

static void on_key(void *context, const char *text, size_t length) {
    struct stats *stats = context;
    if (equals(text, length, "method"))
        stats->field = METHOD;
    else if (equals(text, length, "status"))
        stats->field = STATUS;
    else if (equals(text, length, "ms"))
        stats->field = MILLISECONDS;
    else
        stats->field = OTHER;
}

static void on_string(void *context, const char *text, size_t length) {
    struct stats *stats = context;
    if (stats->field == METHOD) {
        stats->requests++;
        stats->posts += equals(text, length, "POST");
    }
}

static void on_number(void *context, double value) {
    struct stats *stats = context;
    if (stats->field == STATUS)
        stats->errors += value >= 400;
    else if (stats->field == MILLISECONDS)
        stats->milliseconds += value;
}

static unsigned pick(uint64_t *random, unsigned below) {
    *random = *random * 6364136223846793005u + 1442695040888963407u; /* Knuth's MMIX generator */
    return (*random >> 33) % below;
}

/* The caller frees the text. NULL if memory ran out. */
static char *make_log(uint64_t random) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    for (int i = 0; i < LOG_ENTRIES; i++) {
        fprintf(out, "%c{\"method\":\"%s\",", i ? ',' : '[', pick(&random, 20) ? "GET" : "POST");
        fprintf(out, "\"path\":\"/item/%u\",", 1000 + pick(&random, 9000));
        fprintf(out, "\"status\":%d,", pick(&random, 50) ? 200 : 404);
        fprintf(out, "\"ms\":%.1f,", 10 + pick(&random, 900) / 10.0);
        fprintf(out, "\"ip\":[10,0,%u,1],", pick(&random, 10));
        fprintf(out, "\"note\":%s}\n", pick(&random, 100) ? "null" : "\"said \\\"retry\\\"\"");
    }
    fputc(']', out);
    fclose(out);
    return text;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: logstats SEED ROUNDS\n", stderr);
        return 2;
    }
    char *text = make_log(strtoull(argv[1], NULL, 10));
    const struct handler handler = {on_key, on_string, on_number};
    struct stats stats = {0};
    bool ok = text != NULL;
    for (long rounds = strtol(argv[2], NULL, 10); ok && rounds > 0; rounds--) {
        struct parser parser = {.start = text, .at = text, .handler = &handler, .context = &stats};
        ok = parse_value(&parser);
    }
    free(text);
    printf("%ld requests, %ld posts, %ld errors, %.0f ms\n", stats.requests, stats.posts, stats.errors,
           stats.milliseconds);
    return ok ? 0 : 1;
}

#include "format/yaml_scan.h"

#include "format/scan.h"

/* What a level expects next. In flow style that is first an item, and later a comma. */
enum state { ROOT, END, KEY, VALUE, ITEM, FLOW_KEY, FLOW_VALUE, FLOW_NEXT_KEY, FLOW_ITEM, FLOW_NEXT_ITEM };

static const struct pgo_yaml_event GIVE_UP = {.type = YAML_NO_EVENT};

static struct pgo_yaml_event event(yaml_event_type_t type) {
    return (struct pgo_yaml_event){.type = type};
}

/* The text ends with a newline, which stops every scan within a line. */
static bool is_next(const struct pgo_yaml_scanner *scanner, char first, char second) {
    return scanner->rest.at[0] == first && scanner->rest.at[1] == second;
}

/* Steps from the start of a line to its content. */
static void enter_line(struct pgo_yaml_scanner *scanner, const char *start) {
    scanner->rest.at = pgo_skip_spaces((struct pgo_text){start, scanner->rest.end});
    scanner->column = start < scanner->rest.end && *start != '.' ? scanner->rest.at - start : -1;
}

/* What a value in block style ends with. */
static bool end_line(struct pgo_yaml_scanner *scanner) {
    if (*scanner->rest.at != '\n')
        return false;
    enter_line(scanner, scanner->rest.at + 1);
    return scanner->column < 0 || scanner->rest.at < scanner->rest.end;
}

static bool is_in_word(char c) {
    static const bool table[256] = {['0' ... '9'] = true, ['A' ... 'Z'] = true, ['a' ... 'z'] = true,
                                    ['_'] = true,         ['.'] = true,         ['-'] = true};
    return table[(uint8_t)c];
}

static struct pgo_yaml_event scan_words(struct pgo_yaml_scanner *scanner) {
    const char *start = scanner->rest.at, *at = start;
    if (!is_in_word(*at) || *at == '-' || *at == '.')
        return GIVE_UP;
    do {
        while (is_in_word(*++at)) {
        }
    } while (*at == ' ' && is_in_word(at[1]));
    scanner->rest.at = at;
    return (struct pgo_yaml_event){YAML_SCALAR_EVENT, {start, at}};
}

static struct pgo_yaml_event scan_quoted(struct pgo_yaml_scanner *scanner) {
    const char *start = scanner->rest.at + 1, *at = start;
    for (; *at != '\''; at++)
        if (*at < ' ' || *at > '~')
            return GIVE_UP;
    scanner->rest.at = at + 1;
    return (struct pgo_yaml_event){YAML_SCALAR_EVENT, {start, at}};
}

static struct pgo_yaml_event scan_key(struct pgo_yaml_scanner *scanner, enum state then) {
    scanner->levels[scanner->depth].state = then;
    struct pgo_yaml_event key = scan_words(scanner);
    if (pgo_text_len(key.scalar) > PGO_YAML_LONGEST_KEY ||
        !(is_next(scanner, ':', ' ') || is_next(scanner, ':', '\n')))
        return GIVE_UP;
    scanner->rest.at++;
    return key;
}

static struct pgo_yaml_event open_level(struct pgo_yaml_scanner *scanner, enum state state) {
    if (scanner->depth == PGO_YAML_MAX_DEPTH)
        return GIVE_UP;
    scanner->levels[++scanner->depth] = (struct pgo_yaml_level){state, scanner->column};
    return event(state == KEY || state == FLOW_KEY ? YAML_MAPPING_START_EVENT : YAML_SEQUENCE_START_EVENT);
}

static struct pgo_yaml_event end_value(struct pgo_yaml_scanner *scanner, struct pgo_yaml_event value) {
    return scanner->levels[scanner->depth].state != KEY || end_line(scanner) ? value : GIVE_UP;
}

/* A scalar, or the start of a collection in flow style. */
static struct pgo_yaml_event scan_value(struct pgo_yaml_scanner *scanner) {
    char first = *scanner->rest.at;
    if (first != '[' && first != '{')
        return end_value(scanner, first == '\'' ? scan_quoted(scanner) : scan_words(scanner));
    scanner->rest.at++;
    return open_level(scanner, first == '[' ? FLOW_ITEM : FLOW_KEY);
}

static struct pgo_yaml_event scan_block_value(struct pgo_yaml_scanner *scanner,
                                              struct pgo_yaml_level *level) {
    level->state = KEY;
    scanner->rest.at = pgo_skip_spaces(scanner->rest);
    if (*scanner->rest.at != '\n')
        return scan_value(scanner);
    if (!end_line(scanner) || scanner->column <= level->column)
        return GIVE_UP;
    return open_level(scanner, is_next(scanner, '-', ' ') ? ITEM : KEY);
}

static struct pgo_yaml_event scan_block_entry(struct pgo_yaml_scanner *scanner,
                                              const struct pgo_yaml_level *level) {
    if (scanner->column < level->column) {
        scanner->depth--;
        return event(level->state == KEY ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT);
    }
    if (scanner->column > level->column)
        return GIVE_UP;
    if (level->state == KEY)
        return scan_key(scanner, VALUE);
    if (!is_next(scanner, '-', ' '))
        return GIVE_UP;
    scanner->rest.at += 2;
    scanner->column += 2;
    return open_level(scanner, KEY);
}

/* Fails at the end of the text. */
static bool skip_flow_space(struct pgo_yaml_scanner *scanner) {
    struct pgo_text *rest = &scanner->rest;
    rest->at += *rest->at == ' ';
    while (*rest->at == ' ' || *rest->at == '\n') {
        rest->at = pgo_skip_spaces((struct pgo_text){rest->at + 1, rest->end});
        if (rest->at == rest->end)
            return false;
    }
    return true;
}

static struct pgo_yaml_event scan_flow_entry(struct pgo_yaml_scanner *scanner, struct pgo_yaml_level *level) {
    bool is_mapping = level->state == FLOW_KEY || level->state == FLOW_NEXT_KEY;
    if (!skip_flow_space(scanner))
        return GIVE_UP;
    if (*scanner->rest.at == (is_mapping ? '}' : ']')) {
        scanner->rest.at++;
        scanner->depth--;
        return end_value(scanner, event(is_mapping ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT));
    }
    bool follows_another = level->state == FLOW_NEXT_KEY || level->state == FLOW_NEXT_ITEM;
    if (follows_another && !(pgo_text_skip(&scanner->rest, ",") && skip_flow_space(scanner)))
        return GIVE_UP;
    if (is_mapping)
        return scan_key(scanner, FLOW_VALUE);
    level->state = FLOW_NEXT_ITEM;
    return scan_value(scanner);
}

static struct pgo_yaml_event scan(struct pgo_yaml_scanner *scanner) {
    struct pgo_yaml_level *level = &scanner->levels[scanner->depth];
    switch (level->state) {
    case ROOT:
        level->state = END;
        if (!pgo_text_skip(&scanner->rest, "---\n") || scanner->rest.end[-1] != '\n')
            return GIVE_UP;
        enter_line(scanner, scanner->rest.at);
        return scanner->column == 0 ? open_level(scanner, KEY) : GIVE_UP;
    case END:
        pgo_text_skip(&scanner->rest, "...\n");
        return scanner->rest.at == scanner->rest.end ? event(YAML_STREAM_END_EVENT) : GIVE_UP;
    case KEY:
    case ITEM:
        return scan_block_entry(scanner, level);
    case VALUE:
        return scan_block_value(scanner, level);
    case FLOW_VALUE:
        level->state = FLOW_NEXT_KEY;
        return skip_flow_space(scanner) ? scan_value(scanner) : GIVE_UP;
    default:
        return scan_flow_entry(scanner, level);
    }
}

void pgo_yaml_scanner_init(struct pgo_yaml_scanner *scanner, struct pgo_text text) {
    *scanner = (struct pgo_yaml_scanner){.rest = text, .levels[0].state = ROOT};
}

__attribute__((flatten)) void pgo_yaml_scan(struct pgo_yaml_scanner *scanner, struct pgo_yaml_event *ret) {
    *ret = scan(scanner);
}

#include "cli/profdata.h"

#include "base/demangle.h"

#include <inttypes.h>
#include <stdio.h>

/* Options */

static const GOptionEntry *find_option(const GOptionEntry *options, const char *word) {
    for (; *word && options->long_name; options++)
        if (word[1] ? strcmp(word, options->long_name) == 0 : *word == options->short_name)
            return options;
    return NULL;
}

/* Appends `argument` as GLib wants it, and tells whether the next one is its value. */
static bool respell(const GOptionEntry *options, const char *argument, GPtrArray *out) {
    static const GOptionEntry jobs[] = {{.long_name = "jobs", .short_name = 'j', .arg = G_OPTION_ARG_INT},
                                        {0}};
    const char *name = argument + strspn(argument, "-"), *name_end = strchrnul(name, '=');
    if (name == argument + 1 && *name && g_ascii_isdigit(name[1]))
        name_end = name + 1;
    const char *value = *name_end ? name_end + (*name_end == '=') : NULL;
    g_autofree char *word = name > argument ? g_strndup(name, name_end - name) : g_strdup("");
    if (strcmp(word, "sample") == 0)
        return false;

    const GOptionEntry *option = strcmp(word, "num-threads") == 0 ? jobs : find_option(options, word) ?: find_option(jobs, word);
    if (option && option->arg != G_OPTION_ARG_NONE) {
        g_ptr_array_add(out, g_strconcat("--", option->long_name, value ? "=" : NULL, value, NULL));
        return !value;
    }
    if (!option || !value || !g_strv_contains((const char *[]){"false", "0", NULL}, value))
        g_ptr_array_add(out, option ? g_strconcat("--", option->long_name, NULL) : g_strdup(argument));
    return false;
}

struct pgo_error *pgo_cli_parse_profdata(struct pgo_cli *cli, const GOptionEntry *options) {
    g_autoptr(GPtrArray) respelt = g_ptr_array_new_with_free_func(g_free);
    char **original = cli->arguments;
    bool is_value = true, options_ended = false;
    for (char **argument = original; *argument; argument++) {
        options_ended |= !is_value && strcmp(*argument, "--") == 0;
        if (is_value || options_ended) {
            g_ptr_array_add(respelt, g_strdup(*argument));
            is_value = false;
        } else {
            is_value = respell(options, *argument, respelt);
        }
    }
    g_ptr_array_add(respelt, NULL);
    cli->arguments = (char **)respelt->pdata;
    struct pgo_error *error = pgo_cli_parse(cli, options);
    cli->arguments = original;
    return error;
}

struct pgo_error *pgo_cli_number(const struct pgo_cli *cli, const char *option, const char *text,
                                 uint64_t min, uint64_t max, uint64_t *ret) {
    if (!text || g_ascii_string_to_unsigned(text, 10, min, max, ret, NULL))
        return NULL;
    if (max == UINT64_MAX)
        return pgo_cli_misuse(cli, "--%s takes a whole number from %" PRIu64 ", not `%s`", option, min, text);
    return pgo_cli_misuse(cli, "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not `%s`", option,
                          min, max, text);
}

/* Lists */

struct pgo_error *pgo_listing_check(struct pgo_listing *listing, const struct pgo_cli *cli, bool unlimited) {
    enum { DEFAULT_LEN = 10 };
    if (listing->top < 0)
        return pgo_cli_misuse(cli, "--topn takes a whole number from 1");
    if (listing->top == 0)
        listing->top = listing->all || unlimited ? INT_MAX : DEFAULT_LEN;
    listing->style.brief = !listing->all;
    return NULL;
}

uint32_t pgo_listing_len(const struct pgo_listing *listing, uint32_t count) {
    return MIN(count, (uint32_t)listing->top);
}

void pgo_listing_print_rest(const struct pgo_listing *listing, uint32_t count) {
    uint32_t rest = count - pgo_listing_len(listing, count);
    if (rest)
        printf("... and %s more, which --all lists\n", pgo_grouped(rest).text);
}

/* Names */

static char *readable_name(const struct pgo_name *name, struct pgo_label_style style) {
    enum { LONG_NAME = 100 };
    if (style.mangled)
        return g_strdup(name->text);
    g_autofree char *full = pgo_demangle(name->text, PGO_DEMANGLE_FULL);
    return style.brief && strlen(full) > LONG_NAME ? pgo_demangle(name->text, PGO_DEMANGLE_BRIEF)
                                                   : g_steal_pointer(&full);
}

char *pgo_name_label(const struct pgo_name *name, struct pgo_label_style style) {
    g_autofree char *text = readable_name(name, style);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *label = g_string_new(NULL);
    for (const char *at = valid, *next; *at; at = next) {
        next = g_utf8_next_char(at);
        if (g_unichar_iscntrl(g_utf8_get_char(at)))
            g_string_append_printf(label, "\\x%02x", g_utf8_get_char(at));
        else
            g_string_append_len(label, at, next - at);
    }
    return g_string_free(label, FALSE);
}

struct pgo_numeral pgo_location_numeral(struct pgo_location location) {
    struct pgo_numeral numeral;
    G_STATIC_ASSERT(sizeof numeral.text >= PGO_MAX_LOCATION_SIZE);
    *pgo_put_location(numeral.text, location) = '\0';
    return numeral;
}

char *pgo_function_label(const struct pgo_function *function, struct pgo_label_style style) {
    GString *label = g_string_new(NULL);
    PGO_FOREACH (frame, function->context) {
        g_autofree char *caller = pgo_name_label(frame->caller, style);
        g_string_append_printf(label, "%s:%s @ ", caller, pgo_location_numeral(frame->call_site).text);
    }
    g_autofree char *name = pgo_name_label(function->samples.name, style);
    return g_string_free(g_string_append(label, name), FALSE);
}

json_t *pgo_json_name(const struct pgo_name *name) {
    g_autofree char *demangled = pgo_demangle(name->text, PGO_DEMANGLE_FULL);
    return json_pack("{so so}", "name", pgo_json_text(name->text), "demangled", pgo_json_text(demangled));
}

json_t *pgo_json_checksum(uint64_t checksum) {
    return json_sprintf("%" PRIu64, checksum);
}

json_t *pgo_json_extend(json_t *object, json_t *more) {
    json_object_update_new(object, more);
    return object;
}

json_t *pgo_json_locate(json_t *object, struct pgo_location location) {
    return pgo_json_extend(object, json_pack("{sI sI}", "line", (json_int_t)location.line_offset,
                                             "discriminator", (json_int_t)location.discriminator));
}

json_t *pgo_json_function(const struct pgo_function *function) {
    json_t *object = pgo_json_name(function->samples.name);
    if (function->context.len) {
        json_t *context = json_array();
        PGO_FOREACH (frame, function->context)
            json_array_append_new(context, pgo_json_locate(pgo_json_name(frame->caller), frame->call_site));
        json_object_set_new(object, "context", context);
    }
    return object;
}

bool pgo_function_mentions(const struct pgo_function *function, const char *part) {
    const struct pgo_name *name = function->samples.name;
    if (name->is_guid && pgo_name_guid(name) == pgo_guid(part, strlen(part)))
        return true;
    g_autofree char *symbols = pgo_function_label(function, (struct pgo_label_style){.mangled = true});
    if (strstr(symbols, part))
        return true;
    g_autofree char *demangled = pgo_function_label(function, (struct pgo_label_style){0});
    return strstr(demangled, part);
}

/* Conflicts */

static int by_version(const void *left, const void *right) {
    const struct pgo_conflict *a = left, *b = right;
    return pgo_name_compare(a->name, b->name) ?: PGO_COMPARE(a->checksum, b->checksum) ?: PGO_COMPARE(a->kept_checksum, b->kept_checksum);
}

static int largest_first(const void *left, const void *right) {
    const struct pgo_conflict *a = left, *b = right;
    return PGO_COMPARE(b->samples, a->samples) ?: by_version(a, b);
}

void pgo_conflicts_gather(pgo_conflicts *conflicts) {
    PGO_SORT(*conflicts, by_version);
    uint32_t kept = 0;
    PGO_FOREACH (conflict, *conflicts) {
        if (kept && by_version(&conflicts->at[kept - 1], conflict) == 0)
            pgo_accumulate(&conflicts->at[kept - 1].samples, conflict->samples);
        else
            conflicts->at[kept++] = *conflict;
    }
    conflicts->len = kept;
    PGO_SORT(*conflicts, largest_first);
}

void pgo_conflicts_print(pgo_conflicts *conflicts) {
    enum { MOST_SHOWN = 10 };
    if (conflicts->len == 0)
        return;
    pgo_conflicts_gather(conflicts);
    struct pgo_tally all = {0};
    PGO_FOREACH (conflict, *conflicts)
        pgo_tally_add(&all, conflict->samples);
    fprintf(stderr, "pgokit: left out %s samples of %s function version%s: another checksum has more\n",
            pgo_grouped(all.samples).text, pgo_grouped(all.functions).text, pgo_plural(all.functions));
    for (const struct pgo_conflict *conflict = conflicts->at;
         conflict < conflicts->at + MIN(conflicts->len, MOST_SHOWN); conflict++) {
        g_autofree char *label = pgo_name_label(conflict->name, (struct pgo_label_style){.brief = true});
        fprintf(stderr, "  %s: %s samples with checksum %" PRIu64 "; kept %" PRIu64 "\n", label,
                pgo_grouped(conflict->samples).text, conflict->checksum, conflict->kept_checksum);
    }
    if (conflicts->len > MOST_SHOWN)
        fputs("  ...; `pgokit merge --json` lists them all\n", stderr);
}

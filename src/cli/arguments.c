#include "cli/arguments.h"

#include "base/text.h"

#define WORDS_REMEDY "after @ comes a file of arguments, quoted as for the shell"

enum { MAX_FILES = 256 };

struct respelling {
    const GOptionEntry *options;
    bool stops_at_operand;
    GPtrArray *out;
    GHashTable *given;            /* the options with a value */
    bool is_value, options_ended; /* of the next argument */
    unsigned files;
};

static const GOptionEntry *find_option(const GOptionEntry *options, const char *word) {
    for (; *word && options->long_name; options++)
        if (word[1] ? strcmp(word, options->long_name) == 0 : *word == options->short_name)
            return options;
    return NULL;
}

static bool is_either(const char *value, const char *word, const char *digit) {
    return g_ascii_strcasecmp(value, word) == 0 || strcmp(value, digit) == 0;
}

/* GLib would keep the last, and an input would go unread in silence. The last -o wins, as everywhere. */
static struct pgo_error *refuse_repeat(const struct respelling *r, const GOptionEntry *option) {
    if (option->arg != G_OPTION_ARG_FILENAME || option->short_name == 'o' ||
        g_hash_table_add(r->given, (void *)option))
        return NULL;
    return pgo_error_advise(pgo_error_create("--%s is given twice, and takes one value", option->long_name),
                            "leave one out");
}

/* Appends `argument` as GLib wants it. */
static struct pgo_error *respell(struct respelling *r, const char *argument) {
    static const GOptionEntry jobs[] = {{.long_name = "jobs", .short_name = 'j', .arg = G_OPTION_ARG_INT},
                                        {0}};
    const char *name = argument + strspn(argument, "-"), *name_end = strchrnul(name, '=');
    if (name == argument + 1 && *name && g_ascii_isdigit(name[1]))
        name_end = name + 1;
    const char *value = *name_end ? name_end + (*name_end == '=') : NULL;
    g_autofree char *word = name > argument ? g_strndup(name, name_end - name) : g_strdup("");
    if (strcmp(word, "sample") == 0)
        return NULL;

    const GOptionEntry *option = strcmp(word, "num-threads") == 0 ? jobs : find_option(r->options, word) ?: find_option(jobs, word);
    if (option && option->arg != G_OPTION_ARG_NONE) {
        g_ptr_array_add(r->out, g_strconcat("--", option->long_name, value ? "=" : NULL, value, NULL));
        r->is_value = !value;
        return refuse_repeat(r, option);
    }
    if (!option)
        g_ptr_array_add(r->out, g_strdup(argument));
    else if (!value || is_either(value, "true", "1"))
        g_ptr_array_add(r->out, g_strconcat("--", option->long_name, NULL));
    else if (!is_either(value, "false", "0"))
        /* GLib would take `=no` for yes. Spelt like this, it reports an unknown option. */
        g_ptr_array_add(r->out, g_strdup_printf("--%s with the value `%s`", option->long_name, value));
    return NULL;
}

static struct pgo_error *read_words(const char *path, char ***ret) {
    PGO_GUARD(pgo_file_deinit) struct pgo_file file = {0};
    PGO_TRY(pgo_file_init(&file, path));
    struct pgo_text text;
    PGO_TRY(pgo_text_of_file(&file, &text));
    if (memchr(text.at, '\0', pgo_text_len(text)))
        return pgo_error_advise(pgo_error_create("%s: it is not text", path), WORDS_REMEDY);

    g_autoptr(GString) lines = g_string_sized_new(pgo_text_len(text));
    for (struct pgo_text line; pgo_text_next_line(&text, &line);)
        g_string_append_c(g_string_append_len(lines, line.at, (gssize)pgo_text_len(line)), '\n');
    g_strdelimit(lines->str, "\r", '\n');
    g_autoptr(GError) failure = NULL;
    if (g_shell_parse_argv(lines->str, NULL, ret, &failure) || failure->code == G_SHELL_ERROR_EMPTY_STRING)
        return NULL;
    return pgo_error_advise(pgo_error_create("%s: a quotation is not closed", path), WORDS_REMEDY);
}

static struct pgo_error *respell_all(struct respelling *r, char *const *arguments) {
    for (; arguments && *arguments; arguments++) {
        const char *argument = *arguments;
        r->options_ended |= !r->is_value && strcmp(argument, "--") == 0;
        if (r->is_value || r->options_ended) {
            g_ptr_array_add(r->out, g_strdup(argument));
            r->is_value = false;
        } else if (argument[0] != '@' || !argument[1] || g_file_test(argument, G_FILE_TEST_EXISTS)) {
            r->options_ended = r->stops_at_operand && argument[0] != '-';
            PGO_TRY(respell(r, argument));
        } else if (++r->files > MAX_FILES) {
            return pgo_error_advise(
                pgo_error_create("%s: over %d files of arguments", argument + 1, MAX_FILES),
                "check that none of them names itself");
        } else {
            g_auto(GStrv) words = NULL;
            PGO_TRY(read_words(argument + 1, &words));
            PGO_TRY(respell_all(r, words));
        }
    }
    return NULL;
}

struct pgo_error *pgo_arguments_respell(char *const *arguments, const GOptionEntry *options,
                                        bool stops_at_operand, char ***ret) {
    g_autoptr(GPtrArray) respelt = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) given = g_hash_table_new(NULL, NULL);
    PGO_TRY(respell_all(&(struct respelling){options, stops_at_operand, respelt, given, .is_value = true},
                        arguments));
    g_ptr_array_add(respelt, NULL);
    *ret = (char **)g_ptr_array_steal(respelt, NULL);
    return NULL;
}

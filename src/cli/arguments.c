#include "cli/arguments.h"

#include <stdbool.h>

static const GOptionEntry *find_option(const GOptionEntry *options, const char *word) {
    for (; *word && options->long_name; options++)
        if (word[1] ? strcmp(word, options->long_name) == 0 : *word == options->short_name)
            return options;
    return NULL;
}

static bool is_either(const char *value, const char *word, const char *digit) {
    return g_ascii_strcasecmp(value, word) == 0 || strcmp(value, digit) == 0;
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
    if (!option)
        g_ptr_array_add(out, g_strdup(argument));
    else if (!value || is_either(value, "true", "1"))
        g_ptr_array_add(out, g_strconcat("--", option->long_name, NULL));
    else if (!is_either(value, "false", "0"))
        /* GLib would take `=no` for yes. Spelt like this, it reports an unknown option. */
        g_ptr_array_add(out, g_strdup_printf("--%s with the value `%s`", option->long_name, value));
    return false;
}

char **pgo_arguments_respell(char *const *arguments, const GOptionEntry *options) {
    GPtrArray *respelt = g_ptr_array_new();
    bool is_value = true, options_ended = false;
    for (; *arguments; arguments++) {
        options_ended |= !is_value && strcmp(*arguments, "--") == 0;
        if (is_value || options_ended) {
            g_ptr_array_add(respelt, g_strdup(*arguments));
            is_value = false;
        } else {
            is_value = respell(options, *arguments, respelt);
        }
    }
    g_ptr_array_add(respelt, NULL);
    return (char **)g_ptr_array_free(respelt, FALSE);
}

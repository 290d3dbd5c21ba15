#include "cli/help.h"

#include "format/format.h"

enum { DESCRIPTION_COLUMN = 30, LINE_WIDTH = 100 };

static int by_name(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void print_formats(FILE *stream) {
    PGO_LOCAL_VECTOR(const char *, names);
    for (const struct pgo_format *const *format = pgo_formats; *format; format++)
        PGO_PUSH(names, pgo_format_name(*format));
    PGO_SORT(names, by_name);
    fputs("\nFormats:\n ", stream);
    PGO_FOREACH (name, names)
        fprintf(stream, " %s", *name);
}

void pgo_help_program(const struct pgo_command *const *commands, FILE *stream) {
    fputs("Usage: pgokit COMMAND [OPTION...]\n\n"
          "Sample-based profile-guided optimisation.\n\n"
          "Commands:\n",
          stream);
    for (; *commands; commands++)
        fprintf(stream, "  %-10s%s\n", (*commands)->name, (*commands)->summary);
    print_formats(stream);
    fputs("\n\nExample:\n"
          "  clang -O2 $(pgokit flags clang) app.c -o app\n"
          "  pgokit record -- ./app\n"
          "  pgokit gen perf.data -b app -o app.prof\n"
          "  clang -O2 $(pgokit flags clang --use app.prof) app.c -o app\n\n"
          "`pgokit COMMAND --help` lists a command's options, and `pgokit --version` gives the version.\n"
          "The manual is `man pgokit`.\n",
          stream);
}

/* GLib's own help does not wrap, and indents every description past the longest option. */
static void print_option(const GOptionEntry *option) {
    int column = option->short_name ? printf("  -%c, ", option->short_name) : printf("      ");
    column += printf("--%s", option->long_name);
    if (option->arg_description)
        column += printf(" %s", option->arg_description);

    g_auto(GStrv) words = g_strsplit(option->description, " ", 0);
    for (char **word = words; *word; word++) {
        if (word == words ? column + 2 > DESCRIPTION_COLUMN : column + strlen(*word) >= LINE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%s", MAX(DESCRIPTION_COLUMN - column, 1), "", *word);
    }
    putchar('\n');
}

void pgo_help_command(const struct pgo_command *command, const GOptionEntry *const *option_tables) {
    printf("Usage: pgokit %s %s\n\n%s.\n\nOptions:\n", command->name, command->usage, command->summary);
    for (; *option_tables; option_tables++)
        for (const GOptionEntry *option = *option_tables; option->long_name; option++)
            if (option->description && !(option->flags & G_OPTION_FLAG_HIDDEN))
                print_option(option);
    printf("\n%s\nThe manual is `man pgokit-%s`.\n", command->examples, command->name);
}

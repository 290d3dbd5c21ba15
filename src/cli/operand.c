#include "cli/operand.h"

struct pgo_error *pgo_operand_init(struct pgo_operand *operand, struct pgo_names *names, const char *path) {
    operand->names = names;
    PGO_TRY(pgo_file_init(&operand->file, path));
    PGO_TRY(pgo_format_of_file(&operand->file, &operand->format));
    operand->family = pgo_format_family(operand->format);
    return NULL;
}

void pgo_operand_deinit(struct pgo_operand *operand) {
    pgo_file_deinit(&operand->file);
}

struct pgo_error *pgo_operand_refuse(const struct pgo_cli *cli, const struct pgo_operand *operand) {
    return pgo_family_refuse(operand->file.path, operand->family, cli->command->name);
}

const char *pgo_option_given(const GOptionEntry *options, const void *values, size_t size) {
    for (; options->long_name; options++) {
        if ((uintptr_t)options->arg_data - (uintptr_t)values >= size)
            continue;
        bool is_number = options->arg == G_OPTION_ARG_NONE || options->arg == G_OPTION_ARG_INT;
        if (is_number ? *(const int *)options->arg_data != 0 : *(void *const *)options->arg_data != NULL)
            return options->long_name;
    }
    return NULL;
}

struct pgo_error *pgo_family_check_option(const struct pgo_cli *cli, enum pgo_family family,
                                          enum pgo_family wanted, const char *option) {
    if (!option || family == wanted)
        return NULL;
    return pgo_cli_misuse(cli, "--%s is for %s, but the input holds %s", option, pgo_family_describe(wanted),
                          pgo_family_describe(family));
}

#include "format/bolt_codec.h"
#include "format/bolt_tally.h"
#include "format/codec.h"
#include "format/kinds.h"

enum { WRITING_STEP = 1 << 16 };

/* The first line that is neither blank nor a comment of YAML's. */
static struct pgo_text first_line(const struct pgo_file *file) {
    struct pgo_text rest = {0}, line = {0};
    pgo_error_destroy(pgo_text_of_file(file, &rest));
    while (pgo_text_next_line(&rest, &line)) {
        pgo_text_skip_blanks(&line);
        if (*line.at != '#')
            break;
    }
    return line;
}

static bool starts_with_word(struct pgo_text line, const char *word) {
    return pgo_text_skip(&line, word) && (line.at == line.end || pgo_is_blank(*line.at));
}

/* A header, or a record, which starts with the one digit of its kind. */
static bool is_fdata(const struct pgo_file *file) {
    struct pgo_text line = first_line(file);
    const size_t len = pgo_text_len(line);
    return starts_with_word(line, "boltedcollection") || starts_with_word(line, "no_lbr") ||
           (len > 0 && g_ascii_isdigit(line.at[0]) && (len == 1 || pgo_is_blank(line.at[1])));
}

static bool is_yaml(const struct pgo_file *file) {
    struct pgo_text line = first_line(file);
    return starts_with_word(line, "---") || starts_with_word(line, "header:") ||
           starts_with_word(line, "functions:");
}

const struct pgo_format pgo_format_bolt = {.name = "bolt", .family = PGO_FAMILY_BOLT, .recognizes = is_fdata};
const struct pgo_format pgo_format_bolt_yaml = {
    .name = "bolt-yaml", .family = PGO_FAMILY_BOLT, .recognizes = is_yaml};

const struct pgo_format *pgo_bolt_format(enum pgo_bolt_form form) {
    return form == PGO_BOLT_FDATA ? &pgo_format_bolt : &pgo_format_bolt_yaml;
}

struct pgo_error *pgo_bolt_read(struct pgo_names *names, const struct pgo_file *file,
                                struct pgo_bolt_profile **ret) {
    bool yaml = is_yaml(file);
    PGO_OWNED(pgo_bolt_profile) *profile =
        pgo_bolt_profile_create(names, yaml ? PGO_BOLT_YAML : PGO_BOLT_FDATA);
    PGO_GUARD(pgo_bolt_tally_deinit) struct pgo_bolt_tally tally = {0};
    PGO_TRY(yaml ? pgo_bolt_yaml_read(file, profile) : pgo_bolt_tally_read(&tally, file, 1, profile));
    pgo_bolt_tally_fill(&tally, profile);
    pgo_bolt_profile_normalize(profile);
    *ret = g_steal_pointer(&profile);
    return NULL;
}

static struct pgo_error *flush(struct pgo_output *output, struct pgo_buffer *buffer) {
    size_t len = buffer->len;
    buffer->len = 0;
    return pgo_output_write(output, buffer->at, len);
}

struct pgo_error *pgo_bolt_write(const struct pgo_bolt_profile *profile, const char *path) {
    if (!pgo_bolt_profile_has_counts(profile))
        return pgo_error_advise(pgo_error_create("%s: not written: the profile would be empty", path),
                                "record a run in which the program does work");
    const struct pgo_bolt_encoder *encoder =
        profile->header.form == PGO_BOLT_FDATA ? &pgo_fdata_encoder : &pgo_bolt_yaml_encoder;
    PGO_OWNED(pgo_output) *output = NULL;
    PGO_TRY(pgo_output_create(path, &output));
    PGO_GUARD(pgo_buffer_deinit) struct pgo_buffer buffer = {0};
    encoder->start(&buffer, &profile->header);
    for (size_t part = 0; part < G_N_ELEMENTS(encoder->parts) && encoder->parts[part]; part++) {
        PGO_FOREACH (function, profile->functions) {
            encoder->parts[part](&buffer, *function);
            if (buffer.len >= WRITING_STEP)
                PGO_TRY(flush(output, &buffer));
        }
    }
    if (encoder->end)
        encoder->end(&buffer, &profile->header);
    PGO_TRY(flush(output, &buffer));
    return pgo_output_commit(output);
}

char *pgo_bolt_describe_loss(const struct pgo_bolt_profile *profile) {
    const char *key = profile->header.skipped_key;
    return key ? g_strdup_printf("unknown keys such as `%s`", key) : NULL;
}

struct pgo_error *pgo_bolt_write_as(const struct pgo_bolt_profile *profile, const struct pgo_format *format,
                                    bool lossy, const char *path) {
    const struct pgo_format *own = pgo_bolt_format(profile->header.form);
    if (format && format != own)
        return pgo_error_advise(
            pgo_error_create("only the binary can turn %s into %s", own->name, format->name),
            PGO_BOLT_CONVERSION_REMEDY);
    g_autofree char *loss = pgo_bolt_describe_loss(profile);
    if (loss && !lossy)
        return pgo_error_advise(pgo_error_create("%s: not replaced: it would lose %s", path, loss),
                                "write elsewhere, or pass --lossy");
    return pgo_bolt_write(profile, path);
}

struct pgo_error *pgo_bolt_unfinished_line(const struct pgo_file *file) {
    return pgo_error_advise(pgo_text_error(file, (const char *)file->bytes + file->size,
                                           "the file is cut short: it ends without a newline"),
                            "copy or make the file again; or, if it is whole, end it with a newline");
}

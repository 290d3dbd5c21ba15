#include "base/text.h"
#include "format/codec.h"

/* LLVM's text comes last, because it has no magic number to be told by. */
const struct pgo_format *const pgo_formats[] = {
    &pgo_format_llvm, &pgo_format_llvm_binary, &pgo_format_gcc,       &pgo_format_counts,
    &pgo_format_bolt, &pgo_format_bolt_yaml,   &pgo_format_llvm_text, NULL};

struct pgo_error *pgo_format_named(const char *name, const struct pgo_format **ret) {
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; pgo_formats[i]; i++) {
        if (strcmp(name, pgo_formats[i]->name) == 0) {
            *ret = pgo_formats[i];
            return NULL;
        }
        g_string_append_printf(known, "%s%s", i ? ", " : "", pgo_formats[i]->name);
    }
    return pgo_error_advise(pgo_error_create("there is no format `%s`", name), "use one of %s", known->str);
}

/* Files that people take for sample profiles. */
static const struct look_alike {
    const char *magic, *kind, *remedy;
} look_alikes[] = {
    {"PERFILE2", "a recording", "turn it into a profile with `pgokit gen`"},
    {"\xfflprof", "an instrumentation profile", "use llvm-profdata for it"},
    {"\x81rforpl", "a raw instrumentation profile", "use llvm-profdata for it"},
    {"\177ELF", "a program", "name its profile instead; `pgokit gen` makes one"},
    {"BC\xc0\xde", "LLVM bitcode", "check the order of the arguments"},
    {"; ModuleID = ", "LLVM IR", "check the order of the arguments"},
    {"\x1f\x8b", "compressed with gzip", "unpack it, or pipe it in and name it `-`"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd", "unpack it, or pipe it in and name it `-`"},
};

bool pgo_has_magic(const struct pgo_file *file, const char *magic) {
    enum { SNIFFED_SIZE = 32 };
    struct pgo_text start = {(const char *)file->bytes,
                             (const char *)file->bytes + MIN(file->size, SNIFFED_SIZE)};
    if (!pgo_text_skip(&start, magic))
        return false;
    bool is_text = g_ascii_isalpha(*magic) && start.at < start.end;
    for (; is_text && start.at < start.end; start.at++)
        is_text = (uint8_t)*start.at >= '\t';
    return !is_text;
}

static const struct look_alike *look_alike_of(const struct pgo_file *file) {
    for (size_t i = 0; i < G_N_ELEMENTS(look_alikes); i++)
        if (pgo_has_magic(file, look_alikes[i].magic))
            return &look_alikes[i];
    return NULL;
}

static const struct pgo_format *recognize(const struct pgo_file *file) {
    const struct pgo_format *const *format = pgo_formats;
    while (*format && !(*format)->recognizes(file))
        format++;
    return *format;
}

bool pgo_may_start_text(const char *name) {
    /* Nearly all names are of this kind. */
    if (*name == '_')
        return true;
    g_autofree char *line = g_strconcat(name, ":0:0\n", NULL);
    const struct pgo_file file = {.path = line, .bytes = (const uint8_t *)line, .size = strlen(line)};
    return *file.bytes < 0xfe && !look_alike_of(&file) && recognize(&file) == &pgo_format_llvm_text;
}

struct pgo_error *pgo_format_of_file(const struct pgo_file *file, const struct pgo_format **ret) {
    const struct look_alike *other = look_alike_of(file);
    if (other)
        return pgo_error_advise(
            pgo_error_create("%s: not a sample profile: it is %s", file->path, other->kind), "%s",
            other->remedy);
    const struct pgo_format *format = recognize(file);
    if (format) {
        *ret = format;
        return NULL;
    }
    return pgo_error_advise(
        pgo_error_create("%s: %s", file->path,
                         file->size ? "not a sample profile in any known format" : "the file is empty"),
        PGO_OTHER_FILE_REMEDY);
}

const char *pgo_format_name(const struct pgo_format *format) {
    return format->name;
}

enum pgo_family pgo_format_family(const struct pgo_format *format) {
    return format->family;
}

char *pgo_features_describe(unsigned features) {
    static const struct {
        enum pgo_feature feature;
        const char *words;
    } all[] = {
        {PGO_FEATURE_PROBES, "probe checksums"},
        {PGO_FEATURE_CONTEXTS, "calling contexts"},
        {PGO_FEATURE_MD5, "MD5 names"},
        {PGO_FEATURE_COMPRESSION, "compressed sections"},
        {PGO_FEATURE_SPLIT, "a split layout"},
        {PGO_FEATURE_FLOW_SENSITIVE, "the flag for flow-sensitive discriminators"},
        {PGO_FEATURE_PARTIAL, "the flag for a partial profile"},
        {PGO_FEATURE_SYMBOLS, "the symbol list"},
        {PGO_FEATURE_VTABLES, "vtable counts"},
        {PGO_FEATURE_ATTRIBUTES, "inlining attributes"},
        {PGO_FEATURE_CONTEXT_INLINEE_METADATA, "the metadata of inlinees within calling contexts"},
        {PGO_FEATURE_TAGS, "the functions' source files and timestamps"},
        {PGO_FEATURE_UNKNOWN_SECTIONS, "sections that LLVM 22 does not know"},
    };
    GString *words = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (features & all[i].feature)
            g_string_append_printf(words, "%s%s", words->len ? ", " : "", all[i].words);
    return g_string_free(words, FALSE);
}

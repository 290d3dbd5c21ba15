#include "format/codec.h"

static const struct pgo_format *const formats[] = {&pgo_format_llvm, &pgo_format_llvm_text,
                                                   &pgo_format_llvm_binary};

struct pgo_error *pgo_format_named(const char *name, const struct pgo_format **ret) {
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (strcmp(name, formats[i]->name) == 0) {
            *ret = formats[i];
            return NULL;
        }
        g_string_append_printf(known, "%s%s", i ? ", " : "", formats[i]->name);
    }
    return pgo_error_advise(pgo_error_create("there is no format `%s`", name), "use one of %s", known->str);
}

const char *pgo_format_name(const struct pgo_format *format) {
    return format->name;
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
    };
    GString *words = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (features & all[i].feature)
            g_string_append_printf(words, "%s%s", words->len ? ", " : "", all[i].words);
    return g_string_free(words, FALSE);
}

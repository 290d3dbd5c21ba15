#include "source/document.h"

struct pgo_document *pgo_document_create(const struct pgo_name *path, GBytes *bytes) {
    struct pgo_document *document = g_new(struct pgo_document, 1);
    *document = (struct pgo_document){
        .path = path, .spelling = path, .bytes = g_bytes_ref(bytes), .remainder.document = document};
    return document;
}

void pgo_document_destroy(struct pgo_document *document) {
    PGO_FOREACH (unit, document->functions)
        PGO_FREE(unit->statements);
    PGO_FREE(document->functions);
    PGO_FREE(document->remainder.statements);
    pgo_numbering_deinit(&document->numbering);
    pgo_tokens_deinit(&document->tokens);
    g_bytes_unref(document->bytes);
    g_free(document);
}

static struct pgo_unit unit_of(struct pgo_document *document, const struct pgo_definition *definition,
                               struct pgo_names *names) {
    const struct pgo_token *name = definition->name;
    struct pgo_text text = pgo_token_spelling(&document->tokens, name);
    struct pgo_unit unit = {
        .function = {pgo_names_intern(names, text.at, pgo_text_len(text)),
                     {document->spelling, pgo_numbered_line(&document->numbering, name->line),
                      pgo_token_column(&document->tokens, name)},
                     pgo_numbered_line(&document->numbering, definition->close->line)},
        .definition = *definition,
        .document = document,
    };
    for (const struct pgo_token *token = definition->first; token < definition->close; token++)
        unit.hash = pgo_mix(unit.hash, token->word);
    return unit;
}

void pgo_document_scan(struct pgo_document *document, struct pgo_names *names) {
    if (!g_once_init_enter(&document->scanned))
        return;
    size_t size;
    const char *bytes = g_bytes_get_data(document->bytes, &size) ?: "";
    struct pgo_text text = {bytes, bytes + size};
    pgo_text_skip(&text, "\xef\xbb\xbf");
    pgo_tokens_init(&document->tokens, text, g_str_has_suffix(document->path->text, ".rs"));
    pgo_numbering_init(&document->numbering, &document->tokens, document->path->text);

    pgo_definitions definitions = pgo_find_definitions(&document->tokens);
    PGO_RESERVE(document->functions, definitions.len);
    PGO_FOREACH (definition, definitions)
        PGO_PUSH(document->functions, unit_of(document, definition, names));
    PGO_FREE(definitions);
    g_once_init_leave(&document->scanned, 1);
}

void pgo_unit_parse(struct pgo_unit *unit) {
    if (unit->statements.len)
        return;
    const struct pgo_tokens *tokens = &unit->document->tokens;
    const struct pgo_definition *own = &unit->definition;
    pgo_statements *tree = &unit->statements;
    if (pgo_unit_is_function(unit)) {
        PGO_RESERVE(*tree, (size_t)(own->close - own->open) / 6 + 1);
        PGO_PUSH(*tree, (struct pgo_statement){.tokens = own->first,
                                               .len = own->open - own->first,
                                               .open = own->open,
                                               .close = own->close});
        pgo_statements_parse(tree, own->open + 1, own->close, tokens->is_rust);
    } else {
        const struct pgo_token *rest = tokens->at;
        PGO_PUSH(*tree, (struct pgo_statement){.tokens = rest});
        PGO_FOREACH (function, unit->document->functions) {
            pgo_statements_parse(tree, rest, function->definition.first, tokens->is_rust);
            rest = function->definition.close + 1;
        }
        pgo_statements_parse(tree, rest, tokens->at + tokens->len, tokens->is_rust);
    }
    pgo_statements_summarise(*tree);
}

#include "binary/machine/symbols.h"

#include "base/buffer.h"
#include "base/sort.h"
#include "binary/machine/memory.h"

static unsigned rank(const struct pgo_machine_symbol *symbol) {
    return (symbol->type != STT_FUNC) + (symbol->type == STT_SECTION);
}

/* NULL unless the symbol lies in a loaded section with bytes. */
static const struct pgo_elf_section *section_of(const struct pgo_elf *elf, const Elf64_Sym *symbol) {
    if (symbol->st_shndx == SHN_XINDEX)
        return pgo_section_at(elf, symbol->st_value);
    const struct pgo_elf_section *section =
        PGO_FIND(each, elf->sections, PGO_COMPARE(each->index, symbol->st_shndx));
    if (!section || !(section->flags & SHF_ALLOC))
        return NULL;
    uint64_t offset = symbol->st_value - section->vaddr;
    return offset < section->size && symbol->st_size <= section->size - offset ? section : NULL;
}

/* __hot_start and __hot_end are BOLT's own markers, and the PLT gets its names elsewhere. */
static bool is_wanted(const Elf64_Sym *symbol, const char *name, const struct pgo_elf_section *section) {
    if (ELF64_ST_TYPE(symbol->st_info) == STT_SECTION)
        return !g_str_has_prefix(section->name, ".plt") && strcmp(section->name, ".iplt") != 0;
    return *name && strcmp(name, "__hot_start") != 0 && strcmp(name, "__hot_end") != 0;
}

static void collect(struct pgo_machine_symbols *symbols, const struct pgo_elf *elf, struct pgo_names *names) {
    const struct pgo_elf_section *table = pgo_elf_section(elf, ".symtab");
    const struct pgo_elf_section *strings = pgo_elf_section(elf, ".strtab");
    const char *file = NULL;
    uint32_t file_serial = 0;
    Elf64_Sym symbol;
    for (uint32_t serial = 1; pgo_section_entry(table, serial, &symbol, sizeof symbol); serial++) {
        const char *name = pgo_section_string(strings, symbol.st_name);
        const uint8_t type = ELF64_ST_TYPE(symbol.st_info);
        if (type == STT_FILE) {
            file = *name ? name : NULL;
            file_serial = serial;
        }
        const struct pgo_elf_section *section = section_of(elf, &symbol);
        if (!section || !is_wanted(&symbol, name, section))
            continue;
        const bool is_local = ELF64_ST_BIND(symbol.st_info) == STB_LOCAL;
        PGO_PUSH(symbols->all, (struct pgo_machine_symbol){
                                   .vaddr = symbol.st_value,
                                   .size = symbol.st_size,
                                   .plain = pgo_names_intern_string(names, *name ? name : section->name),
                                   .file = is_local ? file : NULL,
                                   .file_serial = file_serial,
                                   .serial = serial,
                                   .type = type,
                                   .is_local = is_local,
                                   .is_code = section->flags & SHF_EXECINSTR,
                               });
    }
}

/* STEM/N, where `text` holds the stem. */
static const struct pgo_name *numbered(struct pgo_names *names, struct pgo_buffer *text, uint32_t number) {
    const size_t stem_len = text->len;
    pgo_buffer_string(text, "/");
    pgo_buffer_decimal(text, number);
    const struct pgo_name *name = pgo_names_intern(names, text->at, text->len);
    text->len = stem_len;
    return name;
}

static void name_local(struct pgo_machine_symbol *symbol, struct pgo_names *names, GHashTable *uses_in_file,
                       struct pgo_buffer *text) {
    text->len = 0;
    if (g_str_has_prefix(symbol->plain->text, ".L"))
        pgo_buffer_string(text, "PG");
    pgo_buffer_bytes(text, symbol->plain->text, symbol->plain->len);
    symbol->name = numbered(names, text, symbol->local_namesakes);
    if (symbol->type != STT_FUNC || !symbol->file)
        return;
    pgo_buffer_string(text, "/");
    pgo_buffer_string(text, symbol->file);
    const struct pgo_name *first = numbered(names, text, 1);
    uint32_t uses = GPOINTER_TO_UINT(g_hash_table_lookup(uses_in_file, first)) + 1;
    g_hash_table_insert(uses_in_file, (void *)first, GUINT_TO_POINTER(uses));
    symbol->long_name = uses == 1 ? first : numbered(names, text, uses);
}

struct pgo_error *pgo_machine_symbols_init(struct pgo_machine_symbols *symbols, const struct pgo_elf *elf,
                                           struct pgo_names *names) {
    *symbols = (struct pgo_machine_symbols){.last_named = g_hash_table_new(NULL, NULL)};
    if (!pgo_elf_section(elf, ".symtab"))
        return pgo_error_advise(
            pgo_error_create("%s: it is stripped, and BOLT needs its symbols", elf->file.path),
            "name the file before it is stripped, or join it to its debug file with `eu-unstrip`");
    collect(symbols, elf, names);
    PGO_SORT_BY_KEY(symbol, symbols->all, rank(symbol));
    PGO_SORT_BY_KEY(symbol, symbols->all, symbol->vaddr);

    g_autoptr(GHashTable) uses_in_file = g_hash_table_new(NULL, NULL);
    PGO_GUARD(pgo_buffer_deinit) struct pgo_buffer text = {0};
    PGO_FOREACH (symbol, symbols->all) {
        symbol->namesake = g_hash_table_lookup(symbols->last_named, symbol->plain);
        g_hash_table_insert(symbols->last_named, (void *)symbol->plain, symbol);
        symbol->local_namesakes =
            (symbol->namesake ? symbol->namesake->local_namesakes : 0) + symbol->is_local;
        symbol->name = symbol->plain;
        if (symbol->is_local && symbol->is_code)
            name_local(symbol, names, uses_in_file, &text);
    }
    return NULL;
}

void pgo_machine_symbols_deinit(struct pgo_machine_symbols *symbols) {
    PGO_FREE(symbols->all);
    g_clear_pointer(&symbols->last_named, g_hash_table_unref);
}

/* Objects without an STT_FILE count towards the file before them, which may then have a name twice. BOLT
 * takes the one right after the user, or else the first. */
static bool is_preferred(const struct pgo_machine_symbol *symbol, const struct pgo_machine_symbol *rival,
                         const struct pgo_machine_symbol *user) {
    return !rival || symbol->serial == user->serial + 1 ||
           (rival->serial != user->serial + 1 && symbol->serial < rival->serial);
}

const struct pgo_machine_symbol *pgo_machine_symbols_resolve(const struct pgo_machine_symbols *symbols,
                                                             const struct pgo_name *plain,
                                                             const struct pgo_machine_symbol *user) {
    const struct pgo_machine_symbol *last = g_hash_table_lookup(symbols->last_named, plain);
    const struct pgo_machine_symbol *global = NULL, *local = NULL;
    for (const struct pgo_machine_symbol *symbol = last; symbol; symbol = symbol->namesake) {
        if (!symbol->is_local)
            global = symbol;
        else if (user && user->is_local && symbol->file_serial == user->file_serial &&
                 is_preferred(symbol, local, user))
            local = symbol;
    }
    /* Linkers make hidden symbols local, and move them away from their file. */
    const bool is_unique = user && last && !last->namesake;
    return local ?: global ?: is_unique ? last : NULL;
}

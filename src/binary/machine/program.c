#include "binary/machine/program.h"

#include "base/sort.h"
#include "binary/machine/memory.h"
#include "binary/machine/stubs.h"
#include "binary/machine/symbols.h"
#include "binary/machine/unwind.h"

#include <inttypes.h>

struct survey {
    struct pgo_machine_program *program;
    struct pgo_machine_symbols symbols;
    pgo_fdes frames;
    uint32_t sorted; /* so many of the functions are in order of address */
};

static void survey_deinit(struct survey *survey) {
    pgo_machine_symbols_deinit(&survey->symbols);
    PGO_FREE(survey->frames);
}

/* The last of the sorted functions that starts at or before `vaddr`, or NULL. */
static struct pgo_machine_function *function_before(const struct survey *survey, uint64_t vaddr) {
    __auto_type sorted = survey->program->functions;
    sorted.len = survey->sorted;
    return PGO_FIND_LAST(function, sorted, function->start <= vaddr);
}

static struct pgo_machine_function *function_starting_at(const struct survey *survey, uint64_t vaddr) {
    struct pgo_machine_function *function = function_before(survey, vaddr);
    return function && function->start == vaddr ? function : NULL;
}

static void sort_functions(struct survey *survey) {
    PGO_SORT_BY_KEY(function, survey->program->functions, function->start);
    survey->sorted = survey->program->functions.len;
}

static struct pgo_machine_function *add_function(struct pgo_machine_program *program, uint64_t start) {
    PGO_PUSH(program->functions,
             (struct pgo_machine_function){.start = start, .id = program->functions.len + 1});
    return &program->functions.at[program->functions.len - 1];
}

static void add_name(struct pgo_machine_program *program, struct pgo_machine_function *function,
                     const struct pgo_name *name) {
    if (name)
        PGO_PUSH_IN(&program->arena, function->names, name);
}

static void add_made_up_name(struct pgo_machine_program *program, struct pgo_machine_function *function,
                             char *text) {
    add_name(program, function, pgo_names_intern_string(program->names, text));
    g_free(text);
}

static void widen(struct pgo_machine_function *function, uint64_t size) {
    function->size = MAX(function->size, MIN(size, UINT32_MAX));
}

/* Symbols */

static bool holds(const struct pgo_machine_function *function, uint64_t vaddr) {
    return function && vaddr - function->start < function->size;
}

/* Whether the symbol is a mere label of the function before it. */
static bool is_label(const struct pgo_elf *elf, const struct pgo_machine_function *function,
                     const struct pgo_machine_symbol *symbol) {
    if (!symbol->size && holds(function, symbol->vaddr))
        return true;
    return symbol->type == STT_NOTYPE && symbol->is_local &&
           pgo_section_at(elf, symbol->vaddr) == pgo_section_at(elf, function->start);
}

static void consult_frames(const struct survey *survey, struct pgo_machine_function *function) {
    const pgo_fdes frames = survey->frames;
    uint32_t at = PGO_PARTITION_POINT(frame, frames, frame->start < function->start);
    if (at < frames.len && frames.at[at].start == function->start) {
        widen(function, frames.at[at].size);
        function->call_sites = frames.at[at].call_sites;
    } else if (at && at < frames.len && function->start - frames.at[at - 1].start < frames.at[at - 1].size) {
        function->flaw = "it starts within the unwind information of other code";
    }
}

static void take_code_symbol(struct survey *survey, struct pgo_machine_symbol *symbol) {
    struct pgo_machine_program *program = survey->program;
    struct pgo_machine_function *function = function_before(survey, symbol->vaddr);
    if (function && symbol->type != STT_FUNC &&
        (holds(function, symbol->vaddr) || (!function->size && is_label(program->elf, function, symbol))))
        return;
    if (!function || function->start != symbol->vaddr) {
        if ((symbol->is_entry = holds(function, symbol->vaddr)))
            return;
        function = add_function(program, symbol->vaddr);
        survey->sorted++;
        consult_frames(survey, function);
    }
    widen(function, symbol->size);
    function->has_sized_symbol = function->size;
    add_name(program, function, symbol->name);
    add_name(program, function, symbol->long_name);
}

static void take_symbols(struct survey *survey) {
    PGO_FOREACH (symbol, survey->symbols.all) {
        if (symbol->is_code)
            take_code_symbol(survey, symbol);
        else if (symbol->size)
            PGO_PUSH(survey->program->objects,
                     (struct pgo_region){.vaddr = symbol->vaddr, .size = symbol->size});
    }
}

/* Functions without a symbol */

/* A stub takes the first name of its target, if the binary defines that. NULL if it has no name. */
static const char *stub_target(const struct survey *survey, const struct pgo_stub *stub) {
    uint64_t vaddr = stub->resolver;
    if (stub->symbol) {
        const struct pgo_name *name = pgo_names_intern_string(survey->program->names, stub->symbol);
        const struct pgo_machine_symbol *symbol = pgo_machine_symbols_resolve(&survey->symbols, name, NULL);
        vaddr = symbol ? symbol->vaddr : 0;
    }
    const struct pgo_machine_function *target = function_starting_at(survey, vaddr);
    return target ? target->names.at[0]->text : stub->symbol;
}

static void take_stubs(struct survey *survey) {
    struct pgo_machine_program *program = survey->program;
    PGO_LOCAL(pgo_stubs, stubs);
    pgo_stubs_find(program->elf, &stubs);
    bool start_is_named = false;
    PGO_FOREACH (stub, stubs) {
        const char *target = stub_target(survey, stub);
        const bool is_start = !stub->symbol && !stub->resolver;
        struct pgo_machine_function *function = function_starting_at(survey, stub->vaddr);
        if (target) {
            function = function ?: add_function(program, stub->vaddr);
            add_made_up_name(program, function, g_strconcat(target, "@PLT", NULL));
        } else if (is_start && !start_is_named && !function) {
            function = add_function(program, stub->vaddr);
            function->is_plt_header = true;
            add_made_up_name(program, function, g_strconcat("__BOLT_PSEUDO_", stub->section->name, NULL));
        }
        start_is_named = !is_start && (start_is_named || (target && stub->vaddr == stub->section->vaddr));
        if (function) {
            function->is_stub = true;
            function->flaw = "it is part of the PLT";
        }
    }
    sort_functions(survey);
}

static void take_frames(struct survey *survey) {
    struct pgo_machine_program *program = survey->program;
    uint64_t covered_to = 0;
    PGO_FOREACH (frame, survey->frames) {
        const struct pgo_machine_function *before = function_before(survey, frame->start);
        if (frame->start < covered_to || holds(before, frame->start) ||
            (before && before->start == frame->start))
            continue;
        const struct pgo_elf_section *section = pgo_section_at(program->elf, frame->start);
        if (!section || !(section->flags & SHF_EXECINSTR))
            continue;
        struct pgo_machine_function *function = add_function(program, frame->start);
        consult_frames(survey, function);
        add_made_up_name(program, function, g_strdup_printf("__BOLT_FDE_FUNCat%" PRIx64, frame->start));
        covered_to = frame->start + MAX(function->size, 1);
    }
    sort_functions(survey);
}

/* Bounds */

/* A function reaches to the next one, to the first symbol that is not its own, or to the end of its section.
 */
static void set_bounds(struct survey *survey, struct pgo_machine_function *function, uint64_t next_start) {
    struct pgo_machine_program *program = survey->program;
    const struct pgo_elf_section *section = pgo_section_at(program->elf, function->start);
    const uint64_t section_end = section->vaddr + section->size;
    uint64_t end = MIN(next_start, section_end);
    const __auto_type symbols = survey->symbols.all;
    for (uint32_t i = PGO_PARTITION_POINT(each, symbols, each->vaddr <= function->start);
         i < symbols.len && symbols.at[i].vaddr < end; i++) {
        const struct pgo_machine_symbol *symbol = &symbols.at[i];
        if (!symbol->is_entry && !is_label(program->elf, function, symbol))
            end = symbol->vaddr;
        else if (!g_str_has_prefix(symbol->plain->text, ".L")) /* the assembler's own labels are no entries */
            PGO_PUSH(program->inner_symbols, symbol->vaddr);
    }
    function->bytes = section->bytes + (function->start - section->vaddr);
    function->reach = MIN(end - function->start, INT32_MAX);
    if (function->size > function->reach) {
        function->flaw = "another symbol lies within it";
        function->reach = MIN(MIN(function->size, INT32_MAX), section_end - function->start);
    }
    function->size = function->size ? MIN(function->size, function->reach) : function->reach;
}

/* Fragments */

/* The length of the name of the function that this one was split from, or 0. */
static size_t parent_name_len(const struct pgo_name *name) {
    size_t len = 0;
    for (const char *dot = name->text; (dot = strchr(dot, '.')); dot++)
        if (g_str_has_prefix(dot, ".cold") || g_str_has_prefix(dot, ".warm"))
            len = dot - name->text;
    return len;
}

static void link_fragment(struct survey *survey, const struct pgo_machine_symbol *symbol) {
    struct pgo_machine_program *program = survey->program;
    const size_t len = parent_name_len(symbol->plain);
    if (!len)
        return;
    const struct pgo_machine_symbol *whole = pgo_machine_symbols_resolve(
        &survey->symbols, pgo_names_intern(program->names, symbol->plain->text, len), symbol);
    struct pgo_machine_function *fragment = function_starting_at(survey, symbol->vaddr);
    struct pgo_machine_function *parent = whole ? function_starting_at(survey, whole->vaddr) : NULL;
    if (!fragment || !parent || fragment == parent)
        return;
    fragment->parent = fragment->parent ?: parent;
    if (!program->has_relocations)
        fragment->flaw = parent->flaw = "it is split, and the binary was linked without --emit-relocs";
}

/* Names */

/* Rewriting changes the order of functions, and so the N of NAME/N. NAME/FILE/N is less likely to change. */
static const struct pgo_name *name_for_profiles(const struct pgo_machine_program *program,
                                                const struct pgo_machine_function *function) {
    if (program->is_bolted)
        PGO_FOREACH (name, function->names)
            if (strchr((*name)->text, '/') != strrchr((*name)->text, '/'))
                return *name;
    return function->names.at[0];
}

static void index_names(struct pgo_machine_program *program) {
    PGO_FOREACH (function, program->functions) {
        function->fdata_name = name_for_profiles(program, function);
        PGO_FOREACH (name, function->names)
            g_hash_table_insert(program->by_name, (void *)*name, function);
    }
}

struct pgo_error *pgo_machine_program_create(const struct pgo_elf *elf, struct pgo_names *names,
                                             struct pgo_machine_program **ret) {
    PGO_OWNED(pgo_machine_program) *program = g_new(struct pgo_machine_program, 1);
    *program = (struct pgo_machine_program){.elf = elf,
                                            .names = names,
                                            .has_relocations = pgo_elf_section(elf, ".rela.text") ||
                                                               pgo_elf_section(elf, ".bolt.org.text"),
                                            .is_bolted = pgo_elf_section(elf, ".note.bolt_info"),
                                            .by_name = g_hash_table_new(NULL, NULL)};
    PGO_GUARD(survey_deinit) struct survey survey = {.program = program};
    PGO_TRY(pgo_machine_symbols_init(&survey.symbols, elf, names));
    PGO_TRY(pgo_fdes_read(elf, &survey.frames));
    take_symbols(&survey);
    take_stubs(&survey);
    take_frames(&survey);
    for (uint32_t i = 0; i < program->functions.len; i++)
        set_bounds(&survey, &program->functions.at[i],
                   i + 1 < program->functions.len ? program->functions.at[i + 1].start : UINT64_MAX);
    PGO_FOREACH (symbol, survey.symbols.all)
        if (symbol->is_code)
            link_fragment(&survey, symbol);
    index_names(program);
    *ret = g_steal_pointer(&program);
    return NULL;
}

void pgo_machine_program_destroy(struct pgo_machine_program *program) {
    if (!program)
        return;
    PGO_FOREACH (function, program->functions)
        pgo_machine_body_destroy(function->body);
    PGO_FREE(program->functions);
    PGO_FREE(program->inner_symbols);
    PGO_FREE(program->objects);
    g_hash_table_unref(program->by_name);
    pgo_arena_deinit(&program->arena);
    g_free(program);
}

struct pgo_machine_function *pgo_machine_function_at(const struct pgo_machine_program *program,
                                                     uint64_t vaddr) {
    struct pgo_machine_function *found =
        PGO_FIND_LAST(function, program->functions, function->start <= vaddr);
    return found && vaddr - found->start < found->reach ? found : NULL;
}

struct pgo_machine_function *pgo_machine_function_named(const struct pgo_machine_program *program,
                                                        const struct pgo_name *name) {
    const char *alias_count = strstr(name->text, "(*");
    if (alias_count)
        name = pgo_names_intern(program->names, name->text, alias_count - name->text);
    return g_hash_table_lookup(program->by_name, name);
}

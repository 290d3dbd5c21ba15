/* A binary as BOLT sees it: functions from its symbols and unwind tables, under BOLT's names. No DWARF is
 * read. */
#pragma once

#include "base/names.h"
#include "base/parallel.h"
#include "binary/elf.h"
#include "binary/machine/body.h"

struct pgo_machine_function {
    uint64_t start;
    uint32_t size;
    uint32_t reach; /* its size with the padding after it */
    const uint8_t *bytes;
    /* Every name that a profile may use for it: aliases, and for a local symbol NAME/N and NAME/FILE/N. */
    PGO_VECTOR(const struct pgo_name *) names;
    const struct pgo_name *fdata_name; /* the one to write in a profile */
    uint32_t id;                       /* its `fid` in YAML */
    bool is_stub;                      /* an entry of the PLT: it is called, but has no profile of its own */
    bool is_plt_header;    /* a stub that stands for no symbol; BOLT counts it among the functions */
    bool has_sized_symbol; /* or one with unwind information; otherwise its size is found later */
    uint64_t call_sites;   /* the address of its exception table, or 0 */
    const char *flaw;      /* if set, why BOLT will not even disassemble it */
    struct pgo_machine_function *parent; /* set if it is a fragment, such as NAME.cold */
    struct pgo_machine_body *body;       /* NULL until pgo_machine_read_bodies() has chosen it */
};

typedef PGO_VECTOR(uint64_t) pgo_addresses;

struct pgo_machine_program {
    const struct pgo_elf *elf;                         /* borrowed */
    struct pgo_names *names;                           /* borrowed */
    PGO_VECTOR(struct pgo_machine_function) functions; /* by address */
    bool has_relocations; /* it, or what BOLT made it from, was linked with --emit-relocs */
    bool is_bolted;       /* BOLT has rewritten it */
    /* Whether bodies are to be those of llvm-bolt's default mode, --lite, which disassembles only the
     * functions with a profile. It then reads past the end of a jump table into the tables of others, and may
     * find more blocks. */
    bool is_lite;

    /* For this folder. */
    pgo_addresses inner_symbols;           /* those within functions */
    PGO_VECTOR(struct pgo_region) objects; /* the data that symbols give a size, by address */
    GHashTable *by_name;
    struct pgo_arena arena;
};

/* Lists the functions, which is quick. Like BOLT, it needs the symbol table. */
struct pgo_error *pgo_machine_program_create(const struct pgo_elf *elf, struct pgo_names *names,
                                             struct pgo_machine_program **ret);
void pgo_machine_program_destroy(struct pgo_machine_program *program);
PGO_DEFINE_OWNED(pgo_machine_program)

/* Gives a body to each function for which `is_chosen`, indexed like `functions`, holds, and to the other
 * parts of split ones; to all if it is NULL. Those that have one keep it. */
struct pgo_error *pgo_machine_read_bodies(struct pgo_machine_program *program, const bool *is_chosen,
                                          const struct pgo_parallel *parallel);

/* The function that reaches over `vaddr`, or NULL. */
struct pgo_machine_function *pgo_machine_function_at(const struct pgo_machine_program *program,
                                                     uint64_t vaddr);

/* The function that has this name, or NULL. It may end in the "(*N)" that YAML adds for aliases. */
struct pgo_machine_function *pgo_machine_function_named(const struct pgo_machine_program *program,
                                                        const struct pgo_name *name);

/* NULL unless its body has been read, and has blocks. */
static inline const struct pgo_machine_body *pgo_machine_graph(const struct pgo_machine_function *function) {
    return function->body && function->body->blocks.len ? function->body : NULL;
}

static inline uint32_t pgo_machine_index(const struct pgo_machine_program *program,
                                         const struct pgo_machine_function *function) {
    return function - program->functions.at;
}

/* The function that a fragment was split from; any other function itself. */
static inline const struct pgo_machine_function *
pgo_machine_whole(const struct pgo_machine_function *function) {
    return function->parent ?: function;
}

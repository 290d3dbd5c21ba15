/* A linked x86-64 or AArch64 ELF file: its code, its symbols and its identity. Threads may share one. */
#pragma once

#include "base/build_id.h"
#include "base/file.h"
#include "base/vector.h"
#include "isa/x86.h"
#include "perf/kernel.h"

#include <gelf.h>

/* Bytes of the file that are loaded at `vaddr`. */
struct pgo_region {
    uint64_t vaddr, size, file_offset;
};

struct pgo_elf_section {
    const char *name;
    const uint8_t *bytes;
    size_t size;
    bool is_compressed;
    size_t index;
    uint32_t type;         /* SHT_... */
    uint64_t flags, vaddr; /* SHF_...; 0 unless it is loaded */
};

struct pgo_symbol {
    uint64_t vaddr, size;
    const char *name;
    uint32_t serial; /* its place in the symbol table */
    bool is_function, is_local;
    const char *source; /* of a local one: the name of the last STT_FILE symbol before it, or NULL */
};

struct pgo_elf {
    struct pgo_file file;
    Elf *handle;
    struct pgo_build_id build_id;
    uint16_t machine;                              /* EM_X86_64 or EM_AARCH64 */
    PGO_VECTOR(struct pgo_region) segments;        /* the executable ones */
    PGO_VECTOR(struct pgo_region) kernel_segments; /* the same, at the offsets of perf/kernel.h; or none */
    PGO_VECTOR(struct pgo_region) code;            /* executable sections, without the PLT, by address */
    PGO_VECTOR(struct pgo_elf_section) sections;   /* those with bytes in the file */
    PGO_VECTOR(struct pgo_symbol) symbols;         /* those in `code`, by address, then serial */
    bool is_flow_sensitive;                        /* built with flow-sensitive discriminators */
};

/* pgo_elf_deinit() must follow, even after a failure. */
struct pgo_error *pgo_elf_init(struct pgo_elf *elf, const char *path);
/* Reads only the sections and the build id, of a file that need not be linked or hold code. */
struct pgo_error *pgo_elf_init_sections(struct pgo_elf *elf, const char *path);
void pgo_elf_deinit(struct pgo_elf *elf);

/* Replaces the symbols by those of the binary's debug file, which outlives it. A binary without a section
 * table also learns from it where its code is. */
struct pgo_error *pgo_elf_take_symbols(struct pgo_elf *elf, const struct pgo_elf *debug_file);

bool pgo_elf_has_dwarf(const struct pgo_elf *elf);

/* Whether it may be a Linux kernel's image. */
static inline bool pgo_elf_is_kernel(const struct pgo_elf *elf) {
    return elf->kernel_segments.len > 0;
}

/* An error that calls the file damaged, with the remedy. */
struct pgo_error *pgo_elf_damage(const struct pgo_elf *elf, const char *format, ...) G_GNUC_PRINTF(2, 3)
    __attribute__((returns_nonnull));

#define PGO_DAMAGED_BINARY_REMEDY "copy or build the file again"

/* NULL if there is none. */
const struct pgo_elf_section *pgo_elf_section(const struct pgo_elf *elf, const char *name);
const struct pgo_region *pgo_elf_code_at(const struct pgo_elf *elf, uint64_t vaddr);
const struct pgo_region *pgo_elf_segment_at_offset(const struct pgo_elf *elf, uint64_t file_offset);

/* The instruction at `vaddr`; invalid if that is outside `code`. */
struct pgo_decoded pgo_elf_decode(const struct pgo_elf *elf, uint64_t vaddr);

/* The same at an offset of `segments`, which take in the PLT too. */
struct pgo_decoded pgo_elf_decode_at_offset(const struct pgo_elf *elf, uint64_t file_offset);

/* The index of the first symbol at or after `vaddr`. */
uint32_t pgo_elf_first_symbol(const struct pgo_elf *elf, uint64_t vaddr);

/* What counting asks about code. The answers come only from what `strip` leaves, so that a host without
 * debug information gets the same ones. Offsets are those of counts. */
#pragma once

#include "binary/elf.h"
#include "counts/counts.h"

/* 0 outside the executable segments. */
static inline uint64_t pgo_machine_vaddr(const struct pgo_elf *elf, uint32_t offset) {
    const struct pgo_region *segment =
        offset < PGO_OFFSET_LIMIT ? pgo_elf_segment_at_offset(elf, offset) : NULL;
    return segment ? segment->vaddr + (offset - segment->file_offset) : 0;
}

/* False in the PLT, which counts as outside the binary. */
bool pgo_machine_is_code(const struct pgo_elf *elf, uint32_t offset);

/* The last start of a function, or of a part of one, at or before `vaddr`; 0 if none is known. */
uint64_t pgo_machine_function_start(const struct pgo_elf *elf, uint64_t vaddr);

/* Whether a call could return to `offset`. */
bool pgo_machine_follows_call(const struct pgo_elf *elf, uint32_t offset);

/* Whether control can fall through from the instruction at `first` to that at `last`. */
bool pgo_machine_runs_straight(const struct pgo_elf *elf, uint32_t first, uint32_t last);

/* Whether the frame pointer may be the caller's at `offset`, so that a call chain lacks a frame: in the first
 * two instructions of a function, at a return, or just before one. The latest branch is `from` to `to`. */
bool pgo_machine_is_frameless(const struct pgo_elf *elf, uint32_t offset, uint32_t from, uint32_t to);

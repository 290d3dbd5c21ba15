/* How a Linux kernel fits in with the files of a recording.
 *
 * KASLR moves it at each boot, and perf records where one symbol then lay: _text, or failing that _stext. In
 * place of a file offset, a kernel address is known by its distance from that symbol, plus the symbol's base.
 * That is the same for every boot, and takes no kernel image to work out. */
#pragma once

#include <stdint.h>

#define PGO_KERNEL_PATH "[kernel.kallsyms]"

/* The kernel's mappings are made by this process, and hold for all. */
#define PGO_KERNEL_PID UINT32_MAX

enum { PGO_KERNEL_MAX_SIZE = 1 << 29, PGO_KERNEL_ANCHORS = 2 };

static const struct pgo_kernel_anchor {
    const char *symbol;
    uint64_t base; /* beyond any offset in a kernel's file */
} pgo_kernel_anchors[PGO_KERNEL_ANCHORS] = {{"_text", 0x80000000}, {"_stext", 0xa0000000}};

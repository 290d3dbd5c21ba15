/* What LLVM's three sample formats share. Private to this folder; docs/formats.md describes the files. */
#pragma once

#include "base/text.h"
#include "format/codec.h"

/* Calls `put` on the targets of one line in the order of the files: by falling count, then by name. */
void pgo_llvm_put_targets(pgo_targets targets, void (*put)(void *context, const struct pgo_target *),
                          void *context);

/* Interns a name. One that is a number is the MD5 hash of another, which is how LLVM prints those. */
const struct pgo_name *pgo_llvm_name(struct pgo_names *names, struct pgo_text text);

bool pgo_llvm_text_can_hold(struct pgo_names *names, const struct pgo_name *name);
struct pgo_error *pgo_llvm_text_write(struct pgo_writer *writer);
struct pgo_error *pgo_llvm_extbinary_write(struct pgo_writer *writer);

/* The binary formats start with one of these, and then the version, each as a ULEB128. */
#define PGO_LLVM_BINARY_MAGIC UINT64_C(0x5350524f463432ff)
#define PGO_LLVM_EXTBINARY_MAGIC UINT64_C(0x5350524f46343204)
enum { PGO_LLVM_VERSION = 103 };

/* The sections of extbinary, and their flags: llvm/ProfileData/SampleProf.h is the authority. */
enum pgo_section_type {
    PGO_SECTION_INVALID = 0,
    PGO_SECTION_SUMMARY = 1,
    PGO_SECTION_NAMES = 2,
    PGO_SECTION_SYMBOLS = 3,
    PGO_SECTION_OFFSETS = 4,
    PGO_SECTION_METADATA = 5,
    PGO_SECTION_CONTEXTS = 6,
    PGO_SECTION_FUNCTIONS = 32,
};

/* In the low half of a section's flags. */
enum { PGO_SECTION_COMPRESSED = 1 << 0, PGO_SECTION_FLAT = 1 << 1 };

/* In the high half, by the section's type. */
enum {
    PGO_SUMMARY_PARTIAL = 1 << 0,
    PGO_SUMMARY_CONTEXTS = 1 << 1,
    PGO_SUMMARY_FLOW_SENSITIVE = 1 << 2,
    PGO_SUMMARY_PREINLINED = 1 << 4,
    PGO_SUMMARY_VTABLES = 1 << 5,
};
enum { PGO_NAMES_MD5 = 1 << 0, PGO_NAMES_FIXED_MD5 = 1 << 1, PGO_NAMES_UNIQUE_SUFFIX = 1 << 2 };
enum { PGO_OFFSETS_ORDERED = 1 << 0 };
enum { PGO_METADATA_CHECKSUMS = 1 << 0, PGO_METADATA_ATTRIBUTES = 1 << 1 };

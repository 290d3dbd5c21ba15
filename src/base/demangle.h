/* Symbol names as their source spells them: C++ (Itanium), and Rust in both of its manglings. */
#pragma once

enum pgo_demangle_style {
    PGO_DEMANGLE_FULL,      /* ns::f<int>(int) const, with the return type where the symbol has one */
    PGO_DEMANGLE_NAME_ONLY, /* ns::f<int> */
    PGO_DEMANGLE_BRIEF,     /* ns::f<...> */
};

/* Leaves out Rust's hashes and a ".__uniq.N" suffix. A symbol that is not mangled, or is over 16 KiB, comes
 * back as it is; a result over 64 KiB is cut. The caller frees it. Threads may call this at once. */
char *pgo_demangle(const char *symbol, enum pgo_demangle_style style);

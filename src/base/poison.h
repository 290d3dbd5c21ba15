/* Shows AddressSanitizer the bounds of memory that does not come straight from malloc. */
#pragma once

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define PGO_ADDRESS_SANITIZER
#endif
#elif defined(__SANITIZE_ADDRESS__)
#define PGO_ADDRESS_SANITIZER
#endif

#ifdef PGO_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>

#define PGO_POISON ASAN_POISON_MEMORY_REGION
#define PGO_UNPOISON ASAN_UNPOISON_MEMORY_REGION
enum { PGO_REDZONE_SIZE = 8 };
#else
#define PGO_POISON(bytes, size) ((void)(bytes), (void)(size))
#define PGO_UNPOISON(bytes, size) ((void)(bytes), (void)(size))
enum { PGO_REDZONE_SIZE = 0 };
#endif

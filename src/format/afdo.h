/* GCC's .afdo files; docs/formats.md has the layout. Private to this folder. */
#pragma once

#include "format/codec.h"

#define PGO_AFDO_MAGIC "adcg"
#define PGO_AFDO_SUMMARY_TAG 0xa8000000U
#define PGO_AFDO_NAMES_TAG 0xaa000000U
#define PGO_AFDO_FUNCTIONS_TAG 0xac000000U
#define PGO_AFDO_MODULES_TAG 0xae000000U
#define PGO_AFDO_WORKING_SETS_TAG 0xaf000000U
#define PGO_AFDO_NO_FILE UINT32_MAX

/* GCC 16 keys its table of files on a symbol's text, so functions of one name must differ in a suffix. This
 * is one that it drops afterwards. A number follows it. Inlinees must go without, so their symbols repeat. */
#define PGO_AFDO_NAMESAKE_SUFFIX ".lto_priv."

/* Before version 3, GCC finds an inlined constructor or destructor only as C4 or D4. Profiles in memory call
 * it C2 or D2, like its body. */

/* The first version of each trait. */
enum { PGO_AFDO_UNPADDED_STRINGS = 2, PGO_AFDO_FILES = 3, PGO_AFDO_LAST_VERSION = 3 };

enum { PGO_AFDO_WORKING_SETS = 128, PGO_AFDO_WORKING_SET_SIZE = 12 };

/* Each symbol of a file repeats its name in memory. */
enum { PGO_AFDO_MAX_FILE_NAME_SIZE = 4096 };

bool pgo_afdo_can_hold(struct pgo_names *names, const struct pgo_name *name);
struct pgo_error *pgo_afdo_write(struct pgo_writer *writer);

/* The version that `profile` is written in. */
static inline unsigned pgo_afdo_version_of(const struct pgo_profile *profile) {
    return profile->traits.afdo_version ?: PGO_AFDO_UNPADDED_STRINGS;
}

/* Functions of one name in different source files, which GCC's profiles tell apart.
 *
 * Such a function has the qualified name "util.c;init", and a tag with its file. Every other function goes by
 * its symbol alone. As in GCC, the folders of a file make no difference. */
#pragma once

#include "profile/profile.h"

bool pgo_same_base_name(const struct pgo_name *file, const struct pgo_name *other);

/* `symbol` itself if `file` is NULL. */
const struct pgo_name *pgo_name_qualify(struct pgo_names *names, const struct pgo_name *symbol,
                                        const struct pgo_name *file);

/* The file in a qualified name; NULL for any other name. */
const struct pgo_name *pgo_name_qualifier(struct pgo_names *names, const struct pgo_name *name);

/* The name of the tag's function, without the file. */
const struct pgo_name *pgo_tag_symbol(struct pgo_names *names, const struct pgo_tag *tag);

/* Appends to a list on the heap, sorts that by function, and unites the tags of each. */
void pgo_tags_add(pgo_tags *tags, pgo_tags more);

/* The function's tag in a sorted list, or a blank one. */
struct pgo_tag pgo_tags_find(pgo_tags tags, const struct pgo_name *function);

/* Maps each qualified name whose symbol is in only one file to that symbol. The caller frees the table. */
GHashTable *pgo_tags_short_names(struct pgo_names *names, pgo_tags tags);

/* Renames by that table. A sum is made of names that are all qualified, and then shortened. */
void pgo_profile_shorten_names(struct pgo_profile *profile);

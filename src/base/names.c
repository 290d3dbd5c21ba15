#include "base/names.h"

#include "base/arena.h"
#include "base/vector.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

/* The top bits of a hash pick a shard, so that threads rarely wait for each other. */
enum { SHARD_BITS = 6, FIRST_SLOT_COUNT = 64 };

/* Open addressing, at most half full. Keys are slices of mapped files with a hash already in hand,
 * which GHashTable could take only after a copy. */
struct shard {
    GMutex lock;
    struct pgo_name **slots;
    size_t slot_count, name_count;
    struct pgo_arena arena;
};

struct pgo_names {
    struct shard shards[1 << SHARD_BITS];
    _Atomic uint32_t count;
    atomic_bool has_guids;
};

struct pgo_names *pgo_names_create(void) {
    struct pgo_names *names = g_new0(struct pgo_names, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(names->shards); i++)
        g_mutex_init(&names->shards[i].lock);
    return names;
}

void pgo_names_destroy(struct pgo_names *names) {
    if (!names)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(names->shards); i++) {
        g_mutex_clear(&names->shards[i].lock);
        g_free(names->shards[i].slots);
        pgo_arena_deinit(&names->shards[i].arena);
    }
    g_free(names);
}

static struct pgo_name **find_slot(const struct shard *shard, uint64_t hash, const char *text, size_t len,
                                   bool is_guid) {
    for (size_t i = hash;; i++) {
        struct pgo_name **slot = &shard->slots[i & (shard->slot_count - 1)];
        const struct pgo_name *name = *slot;
        if (!name || (name->hash == hash && name->len == len && name->is_guid == is_guid &&
                      memcmp(name->text, text, len) == 0))
            return slot;
    }
}

static void grow(struct shard *shard) {
    g_autofree struct pgo_name **old = shard->slots;
    size_t old_count = shard->slot_count;
    shard->slot_count = old_count ? 2 * old_count : FIRST_SLOT_COUNT;
    shard->slots = g_new0(struct pgo_name *, shard->slot_count);
    for (size_t i = 0; i < old_count; i++)
        if (old[i])
            *find_slot(shard, old[i]->hash, old[i]->text, old[i]->len, old[i]->is_guid) = old[i];
}

static const struct pgo_name *intern(struct pgo_names *names, const char *text, size_t len, bool is_guid,
                                     uint64_t guid) {
    uint64_t hash = XXH3_64bits(text, len);
    struct shard *shard = &names->shards[hash >> (64 - SHARD_BITS)];
    g_mutex_lock(&shard->lock);
    if (2 * shard->name_count >= shard->slot_count)
        grow(shard);
    struct pgo_name **slot = find_slot(shard, hash, text, len, is_guid);
    struct pgo_name *name = *slot;
    if (!name) {
        *slot = name = pgo_arena_alloc(&shard->arena, offsetof(struct pgo_name, text) + len + 1);
        name->hash = hash;
        atomic_init(&name->guid, guid);
        name->id = names->count++;
        name->len = len;
        name->is_guid = is_guid;
        if (is_guid)
            names->has_guids = true;
        memcpy(name->text, text, len);
        name->text[len] = '\0';
        shard->name_count++;
    }
    g_mutex_unlock(&shard->lock);
    return name;
}

const struct pgo_name *pgo_names_intern(struct pgo_names *names, const char *text, size_t len) {
    return intern(names, text, len, false, 0);
}

const struct pgo_name *pgo_names_intern_string(struct pgo_names *names, const char *text) {
    return pgo_names_intern(names, text, strlen(text));
}

const struct pgo_name *pgo_names_intern_guid(struct pgo_names *names, uint64_t guid) {
    char decimal[sizeof "18446744073709551615"];
    return intern(names, decimal, snprintf(decimal, sizeof decimal, "%" PRIu64, guid), true, guid);
}

bool pgo_names_has_guids(const struct pgo_names *names) {
    return names->has_guids;
}

uint32_t pgo_names_count(const struct pgo_names *names) {
    return names->count;
}

uint64_t pgo_guid(const char *text, size_t len) {
    g_autoptr(GChecksum) md5 = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(md5, (const guchar *)text, (gssize)len);
    uint64_t digest[2];
    gsize size = sizeof digest;
    g_checksum_get_digest(md5, (guint8 *)digest, &size);
    return GUINT64_FROM_LE(digest[0]);
}

uint64_t pgo_name_guid(const struct pgo_name *name) {
    uint64_t guid = name->guid;
    if (!guid && !name->is_guid)
        ((struct pgo_name *)name)->guid = guid = pgo_guid(name->text, name->len);
    return guid;
}

int pgo_name_compare(const struct pgo_name *a, const struct pgo_name *b) {
    if (a == b)
        return 0;
    if (a->is_guid || b->is_guid)
        return PGO_COMPARE(b->is_guid, a->is_guid) ?: PGO_COMPARE(pgo_name_guid(a), pgo_name_guid(b));
    return memcmp(a->text, b->text, MIN(a->len, b->len)) ?: PGO_COMPARE(a->len, b->len);
}

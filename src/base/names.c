#include "base/names.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/vector.h"

#include <stdatomic.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

/* The top bits of a hash pick a shard, so that threads rarely wait for each other. */
enum { SHARD_BITS = 6, FIRST_SLOT_COUNT = 32 };

/* The hash is here too, so that neither a miss nor growth has to fetch names from memory. */
struct slot {
    uint64_t hash;
    struct pgo_name *_Atomic name; /* set last, and only once */
};

/* Open addressing, at most half full. Keys are slices of mapped files with a hash already in hand,
 * which GHashTable could take only after a copy. */
struct table {
    size_t slot_count;
    struct slot slots[];
};

/* Only adding takes the lock. Outgrown tables stay in the arena, since a lookup may still be in one. */
struct shard {
    struct table *_Atomic table;
    GMutex lock;
    size_t name_count;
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
        pgo_arena_deinit(&names->shards[i].arena);
    }
    g_free(names);
}

struct key {
    uint64_t hash;
    const char *text;
    size_t len;
    bool is_guid;
};

static inline struct pgo_name *find(const struct table *table, const struct key *key) {
    for (size_t i = key->hash; table; i++) {
        const struct slot *slot = &table->slots[i & (table->slot_count - 1)];
        struct pgo_name *name = atomic_load_explicit(&slot->name, memory_order_acquire);
        if (!name || (slot->hash == key->hash && name->len == key->len && name->is_guid == key->is_guid &&
                      memcmp(name->text, key->text, key->len) == 0))
            return name;
    }
    return NULL;
}

static void place(struct table *table, uint64_t hash, struct pgo_name *name) {
    size_t i = hash & (table->slot_count - 1);
    while (atomic_load_explicit(&table->slots[i].name, memory_order_relaxed))
        i = (i + 1) & (table->slot_count - 1);
    table->slots[i].hash = hash;
    atomic_store_explicit(&table->slots[i].name, name, memory_order_release);
}

static struct table *table_with_room(struct shard *shard) {
    struct table *old = shard->table;
    if (old && 2 * shard->name_count < old->slot_count)
        return old;
    size_t slot_count = old ? 2 * old->slot_count : FIRST_SLOT_COUNT;
    size_t size = sizeof *old + slot_count * sizeof *old->slots;
    struct table *table = pgo_arena_alloc_zeroed(&shard->arena, size);
    table->slot_count = slot_count;
    for (size_t i = 0; old && i < old->slot_count; i++)
        if (old->slots[i].name)
            place(table, old->slots[i].hash, old->slots[i].name);
    shard->table = table;
    return table;
}

static struct pgo_name *add(struct pgo_names *names, struct shard *shard, const struct key *key,
                            uint64_t guid) {
    struct table *table = table_with_room(shard);
    struct pgo_name *name = pgo_arena_alloc(&shard->arena, offsetof(struct pgo_name, text) + key->len + 1);
    name->hash = key->hash;
    atomic_init(&name->guid, guid);
    name->id = names->count++;
    name->len = key->len;
    name->is_guid = key->is_guid;
    memcpy(name->text, key->text, key->len);
    name->text[key->len] = '\0';
    if (key->is_guid && !names->has_guids)
        names->has_guids = true;
    place(table, key->hash, name);
    shard->name_count++;
    return name;
}

static const struct pgo_name *intern(struct pgo_names *names, const char *text, size_t len, bool is_guid,
                                     uint64_t guid) {
    struct key key = {XXH3_64bits(text, len), text, len, is_guid};
    struct shard *shard = &names->shards[key.hash >> (64 - SHARD_BITS)];
    struct pgo_name *name = find(shard->table, &key);
    if (name)
        return name;
    g_mutex_lock(&shard->lock);
    name = find(shard->table, &key) ?: add(names, shard, &key, guid);
    g_mutex_unlock(&shard->lock);
    return name;
}

const struct pgo_name *pgo_names_intern(struct pgo_names *names, const char *text, size_t len) {
    return intern(names, text, len, false, 0);
}

const struct pgo_name *pgo_names_intern_string(struct pgo_names *names, const char *text) {
    return pgo_names_intern(names, text, strlen(text));
}

void pgo_names_prefetch(const struct pgo_names *names, const char *text, size_t len) {
    uint64_t hash = XXH3_64bits(text, len);
    const struct table *table = names->shards[hash >> (64 - SHARD_BITS)].table;
    if (table)
        __builtin_prefetch(&table->slots[hash & (table->slot_count - 1)]);
}

const struct pgo_name *pgo_names_intern_guid(struct pgo_names *names, uint64_t guid) {
    char decimal[PGO_MAX_DECIMAL_SIZE];
    return intern(names, decimal, pgo_put_decimal(decimal, guid) - decimal, true, guid);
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

int pgo_name_compare(const struct pgo_name *a, const struct pgo_name *b) {
    if (a == b)
        return 0;
    if (a->is_guid || b->is_guid)
        return PGO_COMPARE(b->is_guid, a->is_guid) ?: PGO_COMPARE(pgo_name_guid(a), pgo_name_guid(b));
    return memcmp(a->text, b->text, MIN(a->len, b->len)) ?: PGO_COMPARE(a->len, b->len);
}

#include "record/interpreter/op_store.h"

#include "base/hash.h"
#include "record/interpreter/mxcsr.h"
#include "record/interpreter/pool.h"
#include "record/interpreter/translate.h"

#include <sys/auxv.h>
#include <xxhash.h>

/* 64 MB of each. Only what is used gets touched. */
enum { MAX_OPS = 1 << 21, MAX_PAGES = 1 << 14 };

enum { RECENT_BITS = 13 };

/* A run ends at each multiple of this many bytes. Its handlers call each other, and where the C compiler
 * makes no jump of such a call, the stack must hold them all. */
enum { STRETCH = 256 };

/* The most that one call of decode() adds. */
enum { MAX_RUN = PGO_MAX_OPS * STRETCH + 1 };

/* An instruction that straddles two pages is decoded from a seam: a small page, of this much from each. */
enum { HALF_SEAM = 16 };

struct pgo_code_cache {
    GHashTable *page_at; /* from page numbers to identifiers */
    uint64_t epoch;
};

struct pgo_code_cache *pgo_code_cache_create(void) {
    struct pgo_code_cache *cache = g_new0(struct pgo_code_cache, 1);
    cache->page_at = g_hash_table_new(NULL, NULL);
    return cache;
}

void pgo_code_cache_destroy(struct pgo_code_cache *cache) {
    if (!cache)
        return;
    g_hash_table_unref(cache->page_at);
    g_free(cache);
}

void pgo_code_cache_invalidate(struct pgo_code_cache *cache, uint64_t start, uint64_t end) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, cache->page_at);
    for (void *number; g_hash_table_iter_next(&each, &number, NULL);)
        if ((uintptr_t)number >= start / PGO_PAGE_SIZE && (uintptr_t)number * PGO_PAGE_SIZE < end)
            g_hash_table_iter_remove(&each);
}

static guint hash_bytes(const void *bytes) {
    size_t size;
    const void *data = g_bytes_get_data((GBytes *)bytes, &size);
    return XXH3_64bits(data, size);
}

static uint32_t intern(struct pgo_op_store *store, const uint8_t *bytes, size_t size) {
    g_autoptr(GBytes) wanted = g_bytes_new_static(bytes, size);
    uint32_t page = GPOINTER_TO_UINT(g_hash_table_lookup(store->by_bytes, wanted));
    if (page)
        return page;
    PGO_USE_OWN_MXCSR;
    page = store->pages->len;
    g_ptr_array_add(store->pages, g_bytes_new(bytes, size));
    g_hash_table_insert(store->by_bytes, store->pages->pdata[page], GUINT_TO_POINTER(page));
    return page;
}

/* All 64-bit processes have the same vDSO, so this one's shows which pages of another's are that. */
static void intern_vdso(struct pgo_op_store *store) {
    const uint8_t *vdso = (const uint8_t *)getauxval(AT_SYSINFO_EHDR);
    if (!vdso)
        return;
    const Elf64_Phdr *segment = (const void *)(vdso + ((const Elf64_Ehdr *)vdso)->e_phoff);
    for (size_t offset = 0; offset < segment->p_filesz; offset += PGO_PAGE_SIZE)
        intern(store, vdso + offset, PGO_PAGE_SIZE);
    store->vdso_pages = store->pages->len - 1;
}

void pgo_op_store_init(struct pgo_op_store *store) {
    *store = (struct pgo_op_store){
        .recent = g_new0(uint32_t, 1 << RECENT_BITS),
        .ops = pgo_pool_alloc(MAX_OPS, sizeof(struct pgo_op)),
        .effects = g_new0(struct pgo_effects, MAX_OPS),
        .op_count = 1,
        .op_of_key = g_hash_table_new(NULL, NULL),
        .pages = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
        .by_bytes = g_hash_table_new(hash_bytes, g_bytes_equal),
        .epoch = (uint64_t)g_random_int() << 32 | g_random_int(),
    };
    /* Index 0 stands for none in both. */
    store->ops[0] = pgo_halting_op(PGO_END(FAULT), 0);
    g_ptr_array_add(store->pages, NULL);
    intern_vdso(store);
    pgo_executable_init(&store->executable);
    pgo_native_stubs_init(&store->stubs, &store->executable);
    pgo_compiler_init(&store->compiler);
}

void pgo_op_store_deinit(struct pgo_op_store *store) {
    g_free(store->recent);
    g_aligned_free(store->ops);
    g_free(store->effects);
    g_hash_table_unref(store->op_of_key);
    g_hash_table_unref(store->by_bytes);
    g_ptr_array_unref(store->pages);
    pgo_compiler_deinit(&store->compiler);
    pgo_native_stubs_deinit(&store->stubs);
    pgo_executable_deinit(&store->executable);
}

static bool has_room_for_ops(const struct pgo_op_store *store) {
    return store->op_count + MAX_RUN <= MAX_OPS;
}

void pgo_op_store_begin(struct pgo_op_store *store, struct pgo_code_cache *cache) {
    /* One burst cannot add enough pages to overflow a key. */
    if (!has_room_for_ops(store) || store->pages->len > MAX_PAGES || store->executable.is_full) {
        pgo_op_store_deinit(store);
        pgo_op_store_init(store);
    }
    if (cache->epoch != store->epoch)
        g_hash_table_remove_all(cache->page_at);
    cache->epoch = store->epoch;
    store->cache = cache;
    memset(store->visited, 0, sizeof store->visited);
}

static const uint8_t *bytes_of(const struct pgo_op_store *store, uint32_t page, size_t *size) {
    return g_bytes_get_data(store->pages->pdata[page], size);
}

/* Returns the identifier of what is now at `address`, or 0. */
static uint32_t identify(struct pgo_op_store *store, struct pgo_memory_view *view, uint64_t address) {
    PGO_USE_OWN_MXCSR;
    const struct pgo_stopped_thread *thread = view->thread;
    void *number = (void *)(address / PGO_PAGE_SIZE);
    bool is_fixed = thread->is_code_fixed && thread->is_code_fixed(thread->context, address);
    uint32_t page = is_fixed ? GPOINTER_TO_UINT(g_hash_table_lookup(store->cache->page_at, number)) : 0;
    if (page)
        return page;

    uint8_t bytes[PGO_PAGE_SIZE];
    if ((view->failure = pgo_view_fetch(view, address, bytes)))
        return 0;
    page = intern(store, bytes, sizeof bytes);
    if (is_fixed)
        g_hash_table_insert(store->cache->page_at, number, GUINT_TO_POINTER(page));
    else
        g_hash_table_remove(store->cache->page_at, number);
    return page;
}

/* The same, but once per burst. From then on the view refuses stores to the page. */
static uint32_t visit(struct pgo_op_store *store, struct pgo_memory_view *view, uint64_t address) {
    struct pgo_visited_page *visited = &store->visited[address / PGO_PAGE_SIZE % PGO_VISITED_PAGES];
    if (visited->tag == pgo_page_tag(address))
        return visited->page;
    struct pgo_view_page *seen = pgo_view_page(view, address);
    if (!seen)
        return 0;
    if (seen->is_written) {
        view->failure = PGO_END(CHANGED_CODE);
        return 0;
    }
    if (!seen->code)
        seen->code = identify(store, view, address);
    if (!seen->code)
        return 0;
    if (seen->code <= store->vdso_pages) {
        view->failure = PGO_END(CLOCK);
        return 0;
    }
    *visited = (struct pgo_visited_page){pgo_page_tag(address), seen->code};
    return seen->code;
}

/* Decodes up to the next branch, and returns the index of the first operation. */
static uint32_t decode(struct pgo_op_store *store, uint32_t key) {
    PGO_USE_OWN_MXCSR;
    size_t size;
    const uint8_t *bytes = bytes_of(store, key / PGO_PAGE_SIZE, &size);
    size_t offset = key % PGO_PAGE_SIZE,
           end = size == PGO_PAGE_SIZE ? offset - offset % STRETCH + STRETCH : HALF_SEAM;

    /* Where the newest run leads on to this one, the two are joined, and need no look-up between them. */
    const struct pgo_op *newest = &store->ops[store->op_count - 1];
    if (offset && store->op_count > store->compiler.handlers.len && newest->key + newest->distance == key &&
        newest->key / STRETCH == key / STRETCH)
        store->op_count--;
    uint32_t first = store->op_count;
    g_hash_table_insert(store->op_of_key, GUINT_TO_POINTER(key), GUINT_TO_POINTER(first));

    struct pgo_translated last;
    do {
        last = pgo_translate_instruction(&store->stubs, bytes + offset, size - offset, key,
                                         &store->ops[store->op_count]);
        store->op_count += last.op_count;
        offset += last.length;
        key += last.length;
    } while (!last.is_last && offset < end);
    /* The next address may be beyond the page, and so have no key. */
    store->ops[store->op_count] = pgo_halting_op(PGO_STEP_ONWARD, key - last.length);
    store->ops[store->op_count++].distance = last.length;
    return first;
}

static const struct pgo_op *op_at(struct pgo_op_store *store, struct pgo_memory_view *view, uint32_t key) {
    uint32_t *recent = &store->recent[pgo_slot_for(key, RECENT_BITS)];
    if (store->ops[*recent].key == key)
        return &store->ops[*recent];
    uint32_t index = GPOINTER_TO_UINT(g_hash_table_lookup(store->op_of_key, GUINT_TO_POINTER(key)));
    if (!index && !has_room_for_ops(store)) {
        view->failure = PGO_END(TOO_LONG);
        return NULL;
    }
    *recent = index ?: decode(store, key);
    return &store->ops[*recent];
}

/* Makes the page at `address` the running one. Returns the key of `address`, or 0. */
static uint32_t enter(struct pgo_op_store *store, struct pgo_machine *machine, uint64_t address) {
    uint32_t page = visit(store, &machine->view, address);
    machine->registers[PGO_CODE_BASE] = address - address % PGO_PAGE_SIZE;
    return page ? page * PGO_PAGE_SIZE + address % PGO_PAGE_SIZE : 0;
}

const struct pgo_op *pgo_op_store_find(struct pgo_op_store *store, struct pgo_machine *machine,
                                       uint64_t address) {
    uint32_t key = enter(store, machine, address);
    return key ? op_at(store, &machine->view, key) : NULL;
}

const struct pgo_op *pgo_op_store_link(struct pgo_op_store *store, struct pgo_machine *machine,
                                       const struct pgo_op *from, uint64_t address) {
    uint32_t key = enter(store, machine, address);
    if (!key)
        return NULL;
    /* On a burst's first visit to a page, the link may well be right. */
    if (store->ops[from->link].key == key)
        return &store->ops[from->link];

    bool is_branch = from->length;
    const struct pgo_op *op = op_at(store, &machine->view, key);
    /* The end of a run may just have made way for the next run. */
    if (op && (op != from || is_branch))
        store->ops[from - store->ops].link = op - store->ops;
    return op;
}

const struct pgo_op *pgo_op_store_enter_seam(struct pgo_op_store *store, struct pgo_machine *machine,
                                             uint64_t address) {
    uint64_t boundary = address - address % PGO_PAGE_SIZE + PGO_PAGE_SIZE, base = boundary - HALF_SEAM;
    uint32_t before = visit(store, &machine->view, address);
    uint32_t after = before ? visit(store, &machine->view, boundary) : 0;
    if (!after)
        return NULL;
    uint8_t seam[2 * HALF_SEAM];
    memcpy(seam, bytes_of(store, before, NULL) + PGO_PAGE_SIZE - HALF_SEAM, HALF_SEAM);
    memcpy(seam + HALF_SEAM, bytes_of(store, after, NULL), HALF_SEAM);
    machine->registers[PGO_CODE_BASE] = base;
    return op_at(store, &machine->view, intern(store, seam, sizeof seam) * PGO_PAGE_SIZE + (address - base));
}

void pgo_op_store_compile(struct pgo_op_store *store) {
    pgo_compile(&store->compiler, &store->executable, store->ops, store->op_count);
}

pgo_handler *pgo_op_store_handler(const struct pgo_op_store *store, const struct pgo_op *op) {
    return op - store->ops < store->compiler.handlers.len ? store->compiler.handlers.at[op - store->ops]
                                                          : op->run;
}

const struct pgo_effects *pgo_op_store_effects(struct pgo_op_store *store, const struct pgo_op *op) {
    static const struct pgo_effects none = {.is_described = true};
    if (!op->length)
        return &none;
    struct pgo_effects *effects = &store->effects[op - store->ops];
    if (!effects->is_described) {
        struct pgo_full_instruction instruction;
        const uint8_t *bytes = bytes_of(store, op->key / PGO_PAGE_SIZE, NULL) + op->key % PGO_PAGE_SIZE;
        pgo_instruction_decode(bytes, op->length, &instruction);
        *effects = pgo_effects_of(&instruction);
    }
    return effects;
}

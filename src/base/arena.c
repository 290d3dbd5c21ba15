#include "base/arena.h"

#include <glib.h>

enum { SMALLEST_BLOCK = 1 << 10, LARGEST_BLOCK = 1 << 20 };

struct pgo_arena_block {
    struct pgo_arena_block *older;
    size_t size;
    char bytes[];
};

static void free_blocks(struct pgo_arena_block *block) {
    while (block) {
        struct pgo_arena_block *older = block->older;
        g_free(block);
        block = older;
    }
}

void pgo_arena_deinit(struct pgo_arena *arena) {
    free_blocks(arena->blocks);
    *arena = (struct pgo_arena){0};
}

void pgo_arena_reset(struct pgo_arena *arena) {
    if (!arena->blocks)
        return;
    free_blocks(g_steal_pointer(&arena->blocks->older));
    arena->next = arena->blocks->bytes;
    arena->room = arena->blocks->size;
    PGO_POISON(arena->next, arena->room);
}

void pgo_arena_adopt(struct pgo_arena *arena, struct pgo_arena *from) {
    if (!from->blocks)
        return;
    struct pgo_arena_block *oldest = from->blocks;
    while (oldest->older)
        oldest = oldest->older;
    oldest->older = arena->blocks;
    *arena = *from;
    *from = (struct pgo_arena){0};
}

void pgo_arena_grow(struct pgo_arena *arena, size_t size) {
    size_t usual = arena->blocks ? MIN(2 * arena->blocks->size, (size_t)LARGEST_BLOCK) : SMALLEST_BLOCK;
    size_t block_size = MAX(size, usual);
    struct pgo_arena_block *block = g_malloc(sizeof *block + block_size);
    block->older = arena->blocks;
    block->size = block_size;
    *arena = (struct pgo_arena){.next = block->bytes, .room = block_size, .blocks = block};
    PGO_POISON(arena->next, arena->room);
}

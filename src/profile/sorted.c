#include "profile/sorted.h"

void pgo_merge_tail(void *items, size_t split, size_t len, size_t size,
                    int (*compare)(const void *, const void *)) {
    char *first = items, *head = first + split * size;
    if (split == 0 || split == len || compare(head - size, head) < 0)
        return;
    g_autofree char *spare = g_memdup2(head, (len - split) * size);
    char *tail = spare + (len - split) * size;
    for (char *out = first + len * size; tail > spare;) {
        char **later = head > first && compare(head - size, tail - size) > 0 ? &head : &tail;
        memcpy(out -= size, *later -= size, size);
    }
}

/* Endless calls of libc's string functions, at every alignment and across pages. Build with -fno-builtin. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <wchar.h>

enum { SIZE = 3 * 4096 };

static char text[SIZE], copy[SIZE];
static wchar_t wide[SIZE];
static unsigned state = 1;

static size_t below(size_t limit) {
    state = state * 1103515245 + 12345;
    return (state >> 8) % limit;
}

static size_t call_one(char *from, char *to, size_t length) {
    int letter = 'a' + (int)below(30);
    switch (below(14)) {
    case 0:
        return strlen(from) + strnlen(from, length / 2);
    case 1:
        return !strchr(from, letter) + !strrchr(from, letter);
    case 2:
        return !memchr(from, letter, length);
    case 3:
        memcpy(to, from, length);
        to[below(length + 1)] = 'x';
        return memcmp(to, from, length) < 0;
    case 4:
        *(stpcpy(to, from) - below(length + 1)) = 'y';
        return strcmp(to, from) > 0;
    case 5:
        return strncmp(strncpy(to, from, length + 9), from, length) == 0;
    case 6:
        return strcasecmp(from, to) < 0;
    case 7:
        return strspn(from, "abcdefghijklmnop") + strcspn(from, "xyz");
    case 8:
        return !strstr(from, "ab");
    case 9:
        return *(char *)memmove(to + below(40), to + below(40), length);
    case 10:
        return *(char *)memset(to, letter, length);
    case 11:
        wmemset(wide, letter, length)[length] = 0;
        return wcslen(wide + below(length + 1));
    case 12:
        *to = 0;
        return strlen(strncat(to, from, length / 2));
    default:
        return !strpbrk(from, "qz");
    }
}

int main(void) {
    for (size_t i = 0; i < SIZE - 1; i++)
        text[i] = (char)('a' + below(26));
    for (;;) {
        size_t length = below(below(16) ? 100 : 2500);
        char *from = text + 3900 + below(400), saved = from[length];
        from[length] = 0;
        /* The result decides what comes next. */
        state += call_one(from, copy + 3900 + below(400), length);
        from[length] = saved;
    }
}

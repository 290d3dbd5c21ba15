/* The branches of a sample in text: "0xFROM/0xTO/FLAGS/..." each. They are nearly all of its bytes. */
#include "perf/script.h"

#include <limits.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Steps over "(FILE)", which perf's field `dso` puts between an address and its slash. */
static void skip_file_name(struct pgo_text *text) {
    struct pgo_text name = {text->at, text->at + MIN(pgo_text_len(*text), (size_t)PATH_MAX)};
    if (pgo_text_skip(&name, "(") && pgo_text_skip_past(&name, ")/"))
        text->at = name.at - 1;
}

static bool parse_address(struct pgo_text *text, uint64_t *ret) {
    if (!pgo_text_skip(text, "0x") || !pgo_text_hex(text, ret))
        return false;
    skip_file_name(text);
    return true;
}

const char *pgo_script_find_branches(struct pgo_text line) {
    for (pgo_text_skip_blanks(&line); line.at < line.end; pgo_text_skip_blanks(&line)) {
        struct pgo_text word = line;
        uint64_t ignored;
        if (parse_address(&word, &ignored) && pgo_text_skip(&word, "/"))
            return line.at;
        if (pgo_text_skip(&line, PGO_RECORD_MARK) || *line.at == '#')
            break;
        line.at = pgo_script_end_of_word(line);
    }
    return NULL;
}

bool pgo_script_ends_in_branch(struct pgo_text line) {
    const char *blank = memrchr(line.at, ' ', pgo_text_len(line));
    struct pgo_text word = {blank ? blank + 1 : line.at, line.end};
    if (!pgo_text_skip(&(struct pgo_text){word.at, word.end}, pgo_script_find_branches(line) ? "0" : "0x"))
        return false;
    uint64_t ignored;
    return !(parse_address(&word, &ignored) && pgo_text_skip(&word, "/") && parse_address(&word, &ignored) &&
             word.at < word.end);
}

/* Steps to the end of the branch, or on failure to the fault. */
static bool parse_any_branch(struct pgo_text *text, struct pgo_branch *ret) {
    uint64_t from, to;
    if (!parse_address(text, &from) || !pgo_text_skip(text, "/") || !parse_address(text, &to) ||
        (text->at < text->end && *text->at != '/' && !pgo_is_blank(*text->at)))
        return false;
    *ret = (struct pgo_branch){from, to, .flags = pgo_text_skip(text, "/M")};
    text->at = pgo_script_end_of_word(*text);
    return true;
}

#ifdef __SSE2__

/* How many bytes parse_usual_branch() may look at, and how far ahead of them it fetches. */
enum { USUAL_REACH = 64, BYTES_AHEAD = 2048 };

static inline __m128i are_within(__m128i bytes, char first, char last) {
    return _mm_and_si128(_mm_cmpgt_epi8(bytes, _mm_set1_epi8((char)(first - 1))),
                         _mm_cmplt_epi8(bytes, _mm_set1_epi8((char)(last + 1))));
}

/* Returns the number of digits, from 0 to 16. */
static inline unsigned parse_digits(const char *at, uint64_t *ret) {
    __m128i bytes = _mm_loadu_si128((const __m128i *)at), are_letters = are_within(bytes, 'a', 'f');
    unsigned count =
        __builtin_ctz(~_mm_movemask_epi8(_mm_or_si128(are_letters, are_within(bytes, '0', '9'))));
    __m128i nibbles =
        _mm_add_epi8(_mm_and_si128(bytes, _mm_set1_epi8(0xf)), _mm_and_si128(are_letters, _mm_set1_epi8(9)));
    __m128i pairs = _mm_srli_epi16(_mm_or_si128(nibbles, _mm_slli_epi16(nibbles, 12)), 8);
    *ret = __builtin_bswap64(_mm_cvtsi128_si64(_mm_packus_epi16(pairs, pairs))) >> (-4 * count & 63);
    return count;
}

/* A bit for each of 32 bytes that is a space, or below one. */
static inline uint32_t find_gaps(const char *at) {
    const __m128i *halves = (const __m128i *)at, limit = _mm_set1_epi8(' ' + 1);
    return _mm_movemask_epi8(_mm_cmplt_epi8(_mm_loadu_si128(halves), limit)) |
           (uint32_t)_mm_movemask_epi8(_mm_cmplt_epi8(_mm_loadu_si128(halves + 1), limit)) << 16;
}

/* The same for a branch with flags and no file names; otherwise it fails and stays. The end is found apart
 * from the addresses, so that the processor can start on the next branch meanwhile. */
static inline bool parse_usual_branch(struct pgo_text *text, const char *file_end, struct pgo_branch *ret) {
    const char *at = text->at;
    if (file_end - at < USUAL_REACH)
        return false;
    __builtin_prefetch((const void *)((uintptr_t)at + BYTES_AHEAD));
    uint64_t gaps = find_gaps(at), from, to;
    gaps = gaps ?: (uint64_t)find_gaps(at + 32) << 32;
    unsigned from_digits = parse_digits(at + strlen("0x"), &from);
    const char *second = at + strlen("0x") + from_digits;
    unsigned to_digits = parse_digits(second + strlen("/0x"), &to);
    const char *flags = second + strlen("/0x") + to_digits;
    if (!gaps || at[1] != 'x' || !from_digits || memcmp(second, "/0x", 3) != 0 || !to_digits || *flags != '/')
        return false;
    const char *end = at + __builtin_ctzll(gaps);
    if (end != text->end && *end != ' ')
        return false;
    *ret = (struct pgo_branch){from, to, .flags = flags[1] == 'M'};
    text->at = end;
    return true;
}

#else
#define parse_usual_branch(...) false
#endif

static inline bool is_on_wrong_path(struct pgo_text branch) {
    const size_t len = strlen("WRONG_PATH");
    return branch.end[-1] == 'H' && pgo_text_len(branch) > len &&
           memcmp(branch.end - len, "WRONG_PATH", len) == 0;
}

struct pgo_error *pgo_script_parse_branches(const struct pgo_recording *recording, struct pgo_text text,
                                            pgo_branches *ret) {
    G_GNUC_UNUSED const char *file_end = (const char *)recording->file.bytes + recording->file.size;
    PGO_RESERVE(*ret, pgo_text_len(text) / strlen("0x0/0x0") + 1);
    struct pgo_branch *next = ret->at;
    for (; text.at < text.end && *text.at == '0'; pgo_text_skip_blanks(&text)) {
        const char *start = text.at;
        if (G_UNLIKELY(!parse_usual_branch(&text, file_end, next))) {
            struct pgo_text rest = text;
            if (!parse_any_branch(&rest, next))
                return pgo_script_error(recording, rest.at, "a branch is not of the form 0xFROM/0xTO/...");
            text.at = rest.at;
        }
        if (G_LIKELY(!is_on_wrong_path((struct pgo_text){start, text.at})))
            next++;
        pgo_text_skip(&text, "  "); /* as perf parts them, in one step */
    }
    ret->len = next - ret->at;
    return NULL;
}

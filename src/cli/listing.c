#include "cli/listing.h"

#include <stdio.h>

struct pgo_error *pgo_listing_check(struct pgo_listing *listing, const struct pgo_cli *cli, bool unlimited) {
    enum { DEFAULT_LEN = 10 };
    if (listing->top < 0)
        return pgo_cli_misuse(cli, "--topn takes a whole number from 1");
    if (listing->top == 0)
        listing->top = listing->all || unlimited ? INT_MAX : DEFAULT_LEN;
    listing->style.brief = !listing->all;
    return NULL;
}

uint32_t pgo_listing_len(const struct pgo_listing *listing, uint32_t count) {
    return MIN(count, (uint32_t)listing->top);
}

void pgo_listing_print_rest(const struct pgo_listing *listing, uint32_t count) {
    uint32_t rest = count - pgo_listing_len(listing, count);
    if (rest)
        printf("... and %s more, which --all lists\n", pgo_grouped(rest).text);
}

/* modes.prof counts lines from each function's first. */
void often(void);
void seldom(void);
void never(void);

void route(int kind, void (*handler)(void)) {
    if (kind > 10)
        often();
    else
        seldom();
    if (kind == 7) {
        never();
        handler();
    }
    if (__builtin_expect(kind & 1, 0))
        handler();
}

void sort(int kind) {
    switch (kind) {
    case 1:
    case 20:
        often();
        break;
    case 300:
        seldom();
    }
}

void listed(void) {
    never();
}

void only_called(void) {
    never();
}

void brand_new(void) {
    never();
}

/* One call in eight goes to rare(). Only a profile can tell, and only if it knows the static function. */
static volatile int sink;

__attribute__((noinline)) static void rare(void) {
    sink = 1;
}

__attribute__((noinline)) static void usual(void) {
    sink = 2;
}

__attribute__((noinline)) static void choose(int i) {
    if (i % 8 < 7)
        usual();
    else
        rare();
    sink = 3;
}

int main(void) {
    for (int i = 0; i < 50000000; i++)
        choose(i);
    return 0;
}

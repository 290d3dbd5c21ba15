// Invokes, landing pads, cleanups, and a constructor that is an alias.
struct Guard {
    Guard();
    ~Guard();
};

int risky(int);
void note() noexcept;

Guard::Guard() {
    note();
}

int guarded(int x) {
    const Guard guard;
    for (int i = 0; i < x; i++)
        x += risky(i) ? risky(risky(x)) : 0;
    return x;
}

int caught(int x) {
    try {
        if (risky(x) && risky(x + 1))
            throw 1;
    } catch (int code) {
        x = code ? risky(code) : 0;
    } catch (...) {
        note();
        throw;
    }
    return risky(x);
}

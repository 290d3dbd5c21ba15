extern "C" int outer();

// Fails if it is given an argument. Next to no time is spent here.
int main(int argc, char ** /*argv*/) {
    return argc > 1 ? 1 : outer();
}

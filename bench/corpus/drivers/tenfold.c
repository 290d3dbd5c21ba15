/* Runs ten renamed copies of a program, one after the other. See tenfold.mk. */
#define COPIES(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9)
#define DECLARE(n) int level_##n##_main(int argc, char **argv) __asm__("_Z12level_" #n "_mainiPPc");
#define CALL(n) status |= level_##n##_main(argc, argv);

COPIES(DECLARE)

int main(int argc, char **argv) {
    int status = 0;
    COPIES(CALL)
    return status;
}

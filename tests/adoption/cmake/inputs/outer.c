int skew(void);

int outer(void) {
    return skew();
}

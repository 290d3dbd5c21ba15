/* Receives from its input in one call, and prints the count. Usage: receive BYTES */
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

int main(int argc, char **argv) {
    size_t size = strtoul(argv[argc - 1], NULL, 10);
    char *buffer = malloc(size);
    printf("%zd\n", recv(0, buffer, size, MSG_WAITALL));
    free(buffer);
}

/* Prints the version of the C library that it runs on. It needs no other library. */
#include <gnu/libc-version.h>
#include <stdio.h>

int main(void) { return puts(gnu_get_libc_version()) < 0; }

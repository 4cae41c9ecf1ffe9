// Functions with several names, and one with an entry point inside it.
volatile int sink;

#define ALIAS(of) __attribute__((alias(of)))

void __libc_take(void) { sink = 1; }
void take(void) ALIAS("__libc_take");
__attribute__((used)) static void t(void) ALIAS("__libc_take");

void PMPI_Give(void) { sink = 2; }
__attribute__((weak)) void MPI_Give(void) ALIAS("PMPI_Give");

__attribute__((used)) static void hidden(void) { sink = 3; }

__asm__(".text\n"
        ".globl outer, inner\n"
        ".type outer, %function\n"
        ".type inner, %function\n"
        "outer: .skip 4\n"
        "inner: .skip 4\n"
        ".size inner, 4\n"
        ".skip 4\n"
        ".size outer, 12\n"
        ".skip 4\n");

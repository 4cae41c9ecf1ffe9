// Prints a sample from each trap: its registers, how many return addresses it has up to main's, those, and the stack.
#include <alloca.h>
#include <signal.h>
#include <stdio.h>
#include <ucontext.h>

#define FUNCTION __attribute__((noinline))
#define TRAP "brk #0\n"
#define ENTER() (callers[depth++] = (unsigned long)__builtin_return_address(0))

static unsigned long callers[8], depth;
static char *top;

static void handler(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    mcontext_t *m = &((ucontext_t *)context)->uc_mcontext;
    unsigned long size = top - (char *)m->sp;
    fwrite(m->regs, 8, 33, stdout); // the stack pointer and the program counter follow them
    fwrite(&depth, 8, 1, stdout);
    fwrite(callers, 8, depth, stdout);
    fwrite(&size, 8, 1, stdout);
    fwrite((char *)m->sp, 1, size, stdout);
    m->pc += 4;
}

// A trap before each instruction of a prologue and an epilogue.
void by_hand(void);
__asm__(".text\nby_hand: .cfi_startproc\n" TRAP
        "hint 25\n .cfi_negate_ra_state\n" TRAP
        "stp x29, x30, [sp, -32]!\n .cfi_def_cfa_offset 32\n .cfi_offset 29, -32\n .cfi_offset 30, -24\n" TRAP
        "mov x29, sp\n mov x30, 0\n" TRAP
        "ldp x29, x30, [sp], 32\n .cfi_restore 30\n .cfi_restore 29\n .cfi_def_cfa_offset 0\n" TRAP
        "hint 29\n .cfi_negate_ra_state\n" TRAP
        "ret\n .cfi_endproc\n");

FUNCTION void leaf(void) {
    ENTER();
    __asm__ volatile(TRAP ::: "memory");
    depth--;
}

FUNCTION void variable(int size) {
    ENTER();
    __asm__ volatile("" : : "r"(alloca(size)) : "memory");
    leaf();
    __asm__ volatile("adr x0, 1f\n str x0, [%0]\n bl by_hand\n 1:" : : "r"(&callers[depth++]) : "x0", "x30", "memory");
    depth -= 2;
}

int main(int argc, char **argv) {
    ENTER();
    top = (char *)argv;
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO}, NULL);
    variable(100 * argc);
    return depth != 1;
}

# Assembly with no unwind table, but for the trap.
    .text

    .macro function name
    .globl \name
    .type \name, @function
\name:
    .endm

function trap
    .cfi_startproc
    int3
    ret
    .cfi_endproc
    .size trap, . - trap

function with_frame_pointer
    push %rbp
    mov %rsp, %rbp
    push %rbx
    sub $24, %rsp
    mov %rdi, %rbx
    mov $1, %edi
    call *%rbx
    mov -8(%rbp), %rbx
    leave
    ret
    .size with_frame_pointer, . - with_frame_pointer

# As a kernel of a BLAS does, this uses every register, and aligns a buffer on the stack.
function with_nothing
    sub $56, %rsp
    mov %rbx, (%rsp)
    mov %rbp, 8(%rsp)
    mov %r12, 16(%rsp)
    mov %rsp, %rbx
    sub $1024, %rsp
    and $-256, %rsp
    mov %rdi, %r12
    mov $3, %ebp
1:  movaps %xmm0, 16(%rsp)
    pshufd $1, %xmm0, %xmm1
    call frameless
    dec %rbp
    jnz 1b
    call *%r12
    mov %rbx, %rsp
    mov (%rsp), %rbx
    mov 8(%rsp), %rbp
    mov 16(%rsp), %r12
    add $56, %rsp
    ret
    .size with_nothing, . - with_nothing

# No way leads from its call to a return.
function never_returning
    push %rbp
    mov %rsp, %rbp
    sub $32, %rsp
    call trap
    ud2
    .size never_returning, . - never_returning

function frameless
    lea 1(%rdi), %rax
    ret
    .size frameless, . - frameless

    .section .note.GNU-stack, "", @progbits

/* Stands for a library's headers, which are inlined into the program. */
void enqueue(void);

extern volatile int work;

static inline __attribute__((always_inline)) void finish(void) {
    enqueue();
    work = 1;
}

static inline __attribute__((always_inline)) void submit(void) { finish(); }

static __attribute__((noipa)) void not_inlined(void) {
    enqueue(); // not inlined
    work = 2;
}

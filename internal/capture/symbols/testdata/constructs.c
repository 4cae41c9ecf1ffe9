/* Each construct that runs has a comment, by which the tests find its line. */
#define APART __attribute__((noipa))

volatile int work;

void in_another_module(void);

static inline __attribute__((always_inline)) void inlined(void) {
#pragma omp barrier // inlined
    work = 1;
}

APART void ends_in_one(void) {
    work = 2;
#pragma omp barrier // last
}

APART void ends_in_a_call(void) {
    work = 3;
    ends_in_one();
}

APART void ends_in_other(void) {
    work = 4;
#pragma omp barrier
}

APART void ends_in_either(int which) { // either
    if (which)
        ends_in_one();
    else
        ends_in_other();
}

int main(void) {
#pragma omp parallel // region
    work = 5;
#pragma omp barrier // plain
    work = 6;
    inlined();
    ends_in_one();
    ends_in_a_call();
    ends_in_either(0);
    in_another_module(); // elsewhere
    return work - 4;
}

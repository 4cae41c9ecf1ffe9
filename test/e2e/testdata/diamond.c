/* Four tasks in a diamond. With -DSLOW the bottom takes longer, and all are further down the file. */
#include <unistd.h>

#ifdef SLOW
#line 40
enum { BOTTOM = 900 };
#else
enum { BOTTOM = 10 };
#endif

static int a, b, c;

int main(void) {
#pragma omp parallel num_threads(2)
#pragma omp single
    {
#pragma omp task depend(out : a) // top
        usleep(10 * 1000 + a);
#pragma omp task depend(in : a) depend(out : b) // left
        usleep(100 * 1000 + b);
#pragma omp task depend(in : a) depend(out : c) // right
        usleep(10 * 1000 + c);
#pragma omp task depend(in : b, c) // bottom
        usleep(BOTTOM * 1000);
    }
    return 0;
}

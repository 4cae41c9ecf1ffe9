/* Offloads to the first device: 4000 bytes there and back, twice. */
#include <omp.h>
#include <stdio.h>

int main(void) {
    static int data[1000];
#pragma omp target map(tofrom : data)
    data[0] += 1;
#pragma omp target enter data map(to : data) // enter
#pragma omp target nowait
    data[0] += 1;
#pragma omp taskwait
#pragma omp target exit data map(from : data)
    omp_target_free(omp_target_alloc(123, 0), 0);
    printf("%d\n", data[0]);
    return 0;
}

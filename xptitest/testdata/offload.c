/* Two target regions, which move 4000 and 400 bytes each way, with marks around them. */
#include <omp.h>

int main(void) {
    static int large[1000], small[100];
#pragma omp parallel num_threads(1) /* libomp passes on no mark before its first region */
    large[0] = 1;
    omp_control_tool(64, 0, 0);
#pragma omp target map(tofrom : large)
    large[0] += 1;
    omp_control_tool(65, 0, 0);
#pragma omp target map(tofrom : small)
    small[0] += 1;
    omp_control_tool(66, 0, 0);
    return large[0] + small[0] != 3;
}

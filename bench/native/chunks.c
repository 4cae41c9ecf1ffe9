/* A dynamic loop whose three million chunks are one addition each. */
static double sums[1000000];

int main(void) {
    for (int round = 0; round < 3; round++) {
#pragma omp parallel for schedule(dynamic)
        for (int i = 0; i < 1000000; i++)
            sums[i] += i;
    }
    return sums[1] != 3;
}

/* Heat spreading over a plate, with two faults for weft to show: one loop is
 * shared out unevenly, and the checksum keeps every thread but one idle. */
#include <math.h>
#include <stdio.h>

enum { SIZE = 512, STEPS = 200 };

static double plate[2][SIZE][SIZE];

static void diffuse(double from[SIZE][SIZE], double to[SIZE][SIZE]) {
#pragma omp parallel for
    for (int y = 1; y < SIZE - 1; y++)
        for (int x = 1; x < SIZE - 1; x++)
            to[y][x] = (from[y - 1][x] + from[y + 1][x] + from[y][x - 1] + from[y][x + 1]) / 4;
}

/* The heated part is a triangle, so the last thread gets the most work. */
static void heat(double cells[SIZE][SIZE]) {
#pragma omp parallel for
    for (int y = 1; y < SIZE - 1; y++)
        for (int x = 1; x < y; x++)
            cells[y][x] += exp(-cells[y][x]);
}

static double checksum(double cells[SIZE][SIZE]) {
    double sum = 0;
    for (int y = 0; y < SIZE; y++)
        for (int x = 0; x < SIZE; x++)
            sum += sqrt(cells[y][x]);
    return sum;
}

int main(void) {
    double sum = 0;
    for (int step = 0; step < STEPS; step++) {
        diffuse(plate[step % 2], plate[1 - step % 2]);
        heat(plate[1 - step % 2]);
        sum += checksum(plate[1 - step % 2]);
    }
    printf("checksum %.6e\n", sum);
    return 0;
}

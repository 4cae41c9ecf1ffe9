/* Runs regions between the commands of omp_control_tool, and prints their results. */
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

static volatile int work;

static void regions(int count) {
    for (int i = 0; i < count; i++) {
#pragma omp parallel num_threads(2)
        work = i;
    }
}

static void control(int command) { printf("%d", omp_control_tool(command, 0, NULL)); }

int main(void) {
    regions(1);
    control(omp_control_tool_pause);
    regions(10);
    control(omp_control_tool_start);
    for (int i = 0; i < 10; i++) {
        regions(10);
        control(omp_control_tool_flush);
        usleep(20 * 1000);
    }
    control(omp_control_tool_end);
    control(omp_control_tool_start);
    regions(1000);
    return 0;
}

/* Sends SIGUSR1 to its whole process group, and prints how many it got. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile sig_atomic_t got;

static void count(int signal) { got += signal == SIGUSR1; }

int main(void) {
    signal(SIGUSR1, count);
    kill(0, SIGUSR1);
    for (int i = 0; i < 10; i++)
        usleep(50 * 1000);
    printf("%d\n", got);
    return 0;
}

/* Runs its arguments as a command, and prints that command's nanoseconds of CPU. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int status;
    struct rusage used;
    if (argc < 2)
        return 2;
    if (fork() == 0) {
        execv(argv[1], argv + 1);
        _exit(127);
    }
    if (wait3(&status, 0, &used) < 0 || status != 0)
        return 1;
    long seconds = used.ru_utime.tv_sec + used.ru_stime.tv_sec;
    long microseconds = used.ru_utime.tv_usec + used.ru_stime.tv_usec;
    printf("%ld\n", seconds * 1000000000 + microseconds * 1000);
    return 0;
}

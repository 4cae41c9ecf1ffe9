#include "swap.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *content = NULL, chunk[1024];
    FILE *copy = open_memstream(&content, size);
    for (size_t n; copy && (n = fread(chunk, 1, sizeof chunk, file)) > 0;)
        fwrite(chunk, 1, n, copy);
    if (copy)
        fclose(copy);
    fclose(file);
    return content;
}

/* The path that the program was started by also gives the process its name. But
 * for a script it is not the executable, whose arguments already name the script. */
static const char *executable(void) {
    const char *started_as = (const char *)getauxval(AT_EXECFN);
    struct stat named, running;
    if (started_as && stat(started_as, &named) == 0 && stat("/proc/self/exe", &running) == 0 &&
        named.st_dev == running.st_dev && named.st_ino == running.st_ino)
        return started_as;
    return "/proc/self/exe";
}

void restart_with(const char *variable, const char *value) {
    size_t size, count = 0;
    char *line = read_file("/proc/self/cmdline", &size);
    char **arguments = line ? calloc(size + 1, sizeof *arguments) : NULL;
    if (arguments && setenv(variable, value, 1) == 0) {
        for (char *at = line; at < line + size; at += strlen(at) + 1)
            arguments[count++] = at;
        execv(executable(), arguments);
    }
    free(arguments);
    free(line);
}

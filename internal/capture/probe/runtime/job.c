/* What a process says of itself when it attaches. internal/capture/job reads it. */
#include "internal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char *const variables[] = {
    "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "PMI_ID", "PMI_RANK", "PMI_SIZE", "PMIX_RANK", "PMIX_HOSTNAME",
    "FLUX_TASK_RANK", "FLUX_JOB_SIZE", "PALS_RANKID", "JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE",
    "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_NTASKS", "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURMD_NODENAME",
};

enum { COUNT = sizeof variables / sizeof *variables, MAX_NAME = 32, MAX_VALUE = 255 };

static char *append(char *at, const char *text) { return mempcpy(at, text, strnlen(text, MAX_VALUE)); }

const char *weft_greeting(void) {
    static char greeting[(COUNT + 1) * (MAX_NAME + MAX_VALUE)];
    char *at = append(greeting, program_invocation_short_name);
    for (size_t i = 0; i < COUNT; i++) {
        const char *value = getenv(variables[i]);
        if (value) {
            *at++ = '\x1f';
            at = append(append(append(at, variables[i]), "="), value);
        }
    }
    *at = '\0';
    return greeting;
}

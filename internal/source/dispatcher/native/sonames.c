/* A subscriber names its dispatcher by SONAME: libxptifw.so, or from oneAPI 2026
 * libxptifw.so.1. Unless a library with that SONAME is loaded already, the loader brings
 * in Intel's, and the subscriber registers with a dispatcher that nobody notifies. */
#include "dispatcher.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

/* Loads libxptifw.so.1 from this library's folder. That is done at once, since the
 * folder may be relative and the program may change its own. */
__attribute__((constructor)) static void load_alias(void) {
    Dl_info self;
    if (!dladdr(&state, &self))
        return;
    int error = errno;
    int folder_length = basename(self.dli_fname) - self.dli_fname;
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%.*slibxptifw.so.1", folder_length, self.dli_fname);
    if (folder_length > 0 && length < PATH_MAX && !dlopen(path, RTLD_LAZY))
        dlerror(); /* the dispatcher was copied without it */
    errno = error;
}

/* Returns the path of the dispatcher whose calls a lookup in library finds, or NULL. A module
 * of any other name has Intel's proxy, which passes calls on to the dispatcher in use. */
static const char *dispatcher_of(void *library) {
    void *call = dlsym(library, "xptiRegisterCallback");
    Dl_info owner;
    if (!call || !dladdr(call, &owner))
        return NULL;
    return strncmp(basename(owner.dli_fname), "libxptifw.so", strlen("libxptifw.so")) == 0 ? owner.dli_fname : NULL;
}

const char *other_dispatcher(void *subscriber) {
    const char *linked = dispatcher_of(subscriber);
    Dl_info self;
    if (!linked || !dladdr(&state, &self))
        return NULL;
    /* The loader looks in the program and its libraries before the subscriber's own. */
    const char *programs = dispatcher_of(dlopen(NULL, RTLD_LAZY));
    const char *used = programs ? programs : linked;
    return strcmp(used, self.dli_fname) != 0 ? used : NULL;
}

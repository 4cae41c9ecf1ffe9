/* A library that, like jemalloc, needs much static thread-local storage. */
static __thread char storage[40000] __attribute__((tls_model("initial-exec")));

char *big_storage(void) { return storage; }

/* A library that was compiled with OpenMP, and brings a serial stand-in for the runtime. */
void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags) {
    (void)threads, (void)flags;
    body(data);
}

/* What the stand-in for libgomp offers the probe. */
#ifndef WEFT_STAND_IN_H
#define WEFT_STAND_IN_H

#define EXPORT __attribute__((visibility("default")))

struct weft_gomp_region {
    const void *body, *caller;
};

/* Returns, once, the region or task that the calling thread is starting, or nulls. */
EXPORT struct weft_gomp_region weft_gomp_take_region(void);

#endif

/* How code in a traced process reaches the recorder. internal/capture/recorder is the
 * other side. No descriptor is kept, since programs close what they do not know. */
#ifndef WEFT_RECORDER_H
#define WEFT_RECORDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

struct weft_settings {
    bool use_counter;
    bool drop_when_full;
    size_t ring_bytes;
};

enum weft_message {
    WEFT_WAKE,    /* drain now */
    WEFT_PROCESS, /* the ring of definitions; the text is the process's greeting */
    WEFT_RING,    /* a ring for threads */
    WEFT_MODULE,  /* the file of the module with the given ID */
    WEFT_NOTE,    /* the text is for the user */
    WEFT_FLUSH,   /* write out what there is */
    WEFT_LOST,    /* the ID counts the events of a process that has no ring; the text is its name */
};

enum weft_outcome {
    WEFT_SENT,
    WEFT_TRY_LATER,
    WEFT_QUEUE_FULL, /* the recorder has yet to take earlier messages */
    WEFT_RECORDER_GONE,
};

/* Reads the environment. Returns false if it names no recorder of this version. */
bool weft_find_recorder(struct weft_settings *settings);

/* Sends a message, with a descriptor unless fd is negative. No answer is awaited,
 * and the descriptor stays valid in flight even if the process dies. */
enum weft_outcome weft_send(enum weft_message kind, uint32_t id, int fd, const char *text);

/* Does what WEFT_WAKE does, at a fraction of the cost. Returns false if that has to be sent after all. */
bool weft_ring_bell(void);

#pragma GCC visibility pop
#endif

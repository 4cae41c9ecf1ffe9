/* What the files of the probe runtime share. Adapters do not include this. */
#ifndef WEFT_INTERNAL_H
#define WEFT_INTERNAL_H

#include "recorder.h"
#include "transport.h"
#include "weft_probe.h"

#pragma GCC visibility push(hidden)

/* As in internal/format/record. */
enum { WEFT_MAX_BLOB = 256 << 10 };
#define WEFT_HAS_BLOB (UINT64_C(1) << 31)

/* process.c */

extern struct weft_settings weft_settings;

/* Brackets anything that makes system calls: keeps errno, and holds off
 * cancellation, which would otherwise end the thread inside the runtime. */
struct weft_shield {
    int error, cancel_state;
};
struct weft_shield weft_raise_shield(void);
void weft_lower_shield(struct weft_shield shield);

/* Takes the lock that guards all that is rare, and attaches the process if need
 * be. If that fails it returns false, and the lock is not held. */
bool weft_lock(void);

/* Returns zeroed memory that is never freed, or NULL. Needs the lock. Unlike
 * malloc, it is safe in a signal handler and invisible to the program. */
void *weft_allocate(size_t size);

/* Delivers a definition, whose first argument it sets to a new ID, and returns
 * that ID or 0. blob may be NULL. Needs the lock. */
uint32_t weft_define(unsigned kind, size_t count, uint64_t *args, const void *blob, size_t length);

/* Gives the calling thread a ring, or returns NULL. */
struct weft_ring *weft_adopt_ring(void);

/* The recorder's heartbeat, or WEFT_CLOSED once it will never drain again. */
#define WEFT_CLOSED UINT64_C(0xc105edc105edc105)
uint64_t weft_heartbeat(void);
void weft_wake_recorder(void);

/* lock.c */

/* Returns false if the lock's holder seems never to be coming back. */
bool weft_take_lock(void);
void weft_unlock(void);

/* Tells those who wait for the lock that its holder may still be at work. */
void weft_show_progress(void);

/* job.c */

/* Returns the program's name and its launcher's variables. Needs the lock. */
const char *weft_greeting(void);

/* ring.c */

/* Sleeps, and returns for how long. Waits are counted in naps and not by the clock,
 * so that patience does not run out while the whole job is suspended. */
#define WEFT_PATIENCE_NS (UINT64_C(5) * 1000 * 1000 * 1000)
uint64_t weft_nap(long nanoseconds);

/* Maps a ring of about the given size, and returns its descriptor or -1. */
int weft_map_ring(struct weft_ring *ring, size_t bytes);
void weft_unmap_ring(struct weft_ring *ring);
void weft_disown_ring(struct weft_ring *ring);

/* Makes room for so many adjacent words, and adds any time spent waiting to
 * stalled. Returns false if the ring stays full. */
bool weft_make_room(struct weft_ring *ring, size_t words, bool may_wait, uint64_t *stalled);

/* intern.c and module.c */

struct weft_module {
    uint32_t id;
    bool permanent;     /* loaded at start-up, so never unloaded */
    uintptr_t bias;     /* address in memory less address in the file */
    const char *name;   /* as the loader knows it */
    bool has_build_id;
    /* What tells it from another build of the same name: its build ID, or else its ELF header. */
    const void *mark_at; /* in the module's first page, or NULL */
    size_t mark_length;
    unsigned char mark[64];
    struct weft_module *next;
};

/* Finds and, if need be, defines the module that holds code. *module is NULL for
 * code outside any. Returns false if it could not be defined. Needs the lock. */
bool weft_find_module(const void *code, const struct weft_module **module);

/* Reports whether module is certainly still what holds code. Takes no lock. */
bool weft_module_holds(const struct weft_module *module, const void *code);

/* These start afresh in the child of a fork. */
void weft_forget_modules(void);
void weft_forget_interned(void);
void weft_forget_lock(void);
void weft_forget_patience(void);

#pragma GCC visibility pop
#endif

/* scribbles RING PART HOW: overwrites a part of its first thread's ring, or of the ring of
 * definitions, while another thread raises 20,000 spans. When the recorder has had time
 * to recover, the first raises 1,000. The rings of threads must be smaller than 1 MiB. */
#include "common.h"

#include <stdbool.h>

/* The words of a ring. */
enum { HEAD = 0, LOST = 1, TAIL = 16, HEARTBEAT = 17, RECORDS = 32 };

/* The size of the record that ends a span. Its second word is its stamp. */
enum { END_WORDS = 3 };

static volatile uint64_t *ring;
static size_t size; /* in words, after RECORDS */
static atomic_bool begun;

static void *bystander(void *unused) {
    spans("bystander", 1);
    begun = true;
    for (int i = 1; i < 20000; i++) {
        spans("bystander", 1);
        if (i % 200 == 0)
            usleep(500);
    }
    return unused;
}

static void await_recorder(void) {
    while (ring[HEAD] != ring[TAIL])
        usleep(1000);
}

/* Two beats have a whole pass between them. */
static void await_pass(volatile uint64_t *definitions) {
    for (int i = 0; i < 2; i++)
        for (uint64_t beat = definitions[HEARTBEAT]; definitions[HEARTBEAT] == beat;)
            usleep(1000);
}

static uint64_t garbage(const char *how, uint64_t old) {
    if (strcmp(how, "noise") == 0)
        return (uint64_t)mrand48() << 32 ^ (uint64_t)mrand48();
    return strcmp(how, "zeros") == 0 ? 0 : strcmp(how, "ones") == 0 ? UINT64_MAX : old + strtoull(how, NULL, 0);
}

static void overwrite(size_t from, size_t count, const char *how) {
    for (size_t i = from; i < from + count; i++)
        ring[i] = garbage(how, ring[i]);
}

/* Goes more than once around the ring. */
static void fill(bool definitions) {
    static char name[100 << 10];
    static int names;
    for (int i = 0; definitions && i < 12; i++) {
        memset(name, 'x', sizeof name - 1);
        name[sprintf(name, "%d", names++)] = ' ';
        WEFT_MARK(app, name);
    }
    spans("victim", 2000);
}

static void *storm(void *unused) {
    for (int i = 0; i < 3000; i++, usleep(20))
        overwrite((size_t)lrand48() % (i % 2 ? RECORDS : RECORDS + size), 1, i % 3 ? "noise" : "zeros");
    begun = false;
    return unused;
}

int main(int argc, char **argv) {
    CHECK(argc == 4);
    const char *part = argv[2], *how = argv[3];
    bool definitions = strcmp(argv[1], "definitions") == 0;
    struct mapping rings[2];
    spans("victim", 1);
    CHECK(find_rings(rings, 2) == 2);
    int larger = rings[1].size > rings[0].size, chosen = definitions ? larger : !larger;
    volatile uint64_t *control = (volatile uint64_t *)rings[larger].start;
    ring = (volatile uint64_t *)rings[chosen].start;
    size = (rings[chosen].size - (size_t)getpagesize()) / sizeof *ring;
    fill(definitions);
    pthread_t other = start(bystander);
    while (!begun)
        usleep(100);
    await_recorder();

    if (strcmp(part, "head") == 0 || strcmp(part, "lost") == 0 || strcmp(part, "tail") == 0) {
        overwrite(part[0] == 'h' ? HEAD : part[0] == 'l' ? LOST : TAIL, 1, how);
    } else if (strcmp(part, "header") == 0 || strcmp(part, "all") == 0) {
        overwrite(0, RECORDS + (part[0] == 'a' ? size : 0), how);
    } else if (strcmp(part, "stamp") == 0) {
        /* Of a record that the recorder may have been quicker to read; so until it was not. */
        for (bool unread = false; !unread; unread = ring[TAIL] != ring[HEAD]) {
            await_pass(control);
            usleep(5000);
            spans("victim", 1);
            overwrite(RECORDS + (ring[HEAD] - END_WORDS + 1) % size, 1, how);
        }
    } else {
        srand48(atol(how));
        pthread_t vandal = start(storm);
        while (begun)
            spans("victim", 100), usleep(100);
        join(vandal);
    }
    await_pass(control);
    fill(definitions), fill(definitions);
    await_pass(control);
    spans("after", 1000);
    join(other);
    say("done");
    return WELL;
}

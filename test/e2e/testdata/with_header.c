/* Uses all of weft.h. It is C99 and C++11 both, and prints how many attributes it evaluated. */
#include <stdio.h>
#include <string.h>
#include <weft.h>

WEFT_STREAM(db, "mydb", "1.0");
WEFT_STREAM(cache, "cache", "2");

static int evaluated;

static int query(const char *table) {
    WEFT_SCOPE(db, "query", weft_text("table", table), weft_int("nth", -++evaluated)); // query
    if (strcmp(table, "none") == 0)
        return 0;
    WEFT_SCOPE(db, "scan");
    WEFT_MARK(cache, "miss"); // miss
    return 1;
}

__attribute__((constructor)) static void early(void) { WEFT_MARK(db, "early"); }

int main(void) {
    static char long_text[5001];
    char name[] = "load";
    struct weft_span load = WEFT_BEGIN(db, name, weft_text("absent", NULL), weft_text(NULL, "no key"), weft_text("empty", ""));
    name[0] = '?';
    query("users");
    query("none");
    memset(long_text, 'x', sizeof long_text - 1);
    WEFT_END(load, weft_uint("bytes", UINT64_MAX), weft_float("ratio", 0.25), weft_bool("ok", 7), weft_text("long", long_text));
    printf("%d\n", evaluated);
    return 0;
}

/* weft.h: tracing for C and C++, with nothing to link.
 *
 *     WEFT_STREAM(db, "mydb", "1.0");
 *
 *     void query(const char *table, int rows) {
 *         WEFT_SCOPE(db, "query", weft_text("table", table), weft_int("rows", rows));
 *         if (rows == 0)
 *             WEFT_MARK(db, "empty");
 *     }
 *
 * Run the program under `weft record` or `weft run`. Otherwise each macro is one
 * branch, and evaluates none of its names and attributes. Those are copied, so they
 * need only last for the call. Any thread may use the macros, a signal handler too.
 *
 * It needs C99 or C++11, and gcc or clang. A program records only on Linux, and only
 * if it is linked dynamically. Names that end in an underscore are private.
 */
#ifndef WEFT_H
#define WEFT_H

#include <stddef.h>
#include <stdint.h>

/* A list of attributes lasts as long as the expression that it is in, like the temporaries that they point into. */
#ifdef __cplusplus
extern "C++" {
#include <initializer_list>
}
#define WEFT_LIST_(...) std::initializer_list<struct weft_attr>{__VA_ARGS__}.begin()
#define WEFT_CAST_(type, value) type(value)
typedef bool weft_truth_;
#else
#define WEFT_LIST_(...) ((const struct weft_attr[]){__VA_ARGS__})
#define WEFT_CAST_(type, value) ((type)(value))
typedef _Bool weft_truth_;
#endif

/* Defines a stream. Both texts are literals. Files that give the same name share the
 * stream, so this may stand in a header. */
#define WEFT_STREAM(variable, name, version)                                                                           \
    static struct weft_stream variable __attribute__((unused)) = {name "\0" version, sizeof(name "\0" version) - 1, 0}

/* WEFT_SCOPE(stream, name, attributes...) is a span from here to the end of the block. */
#define WEFT_SCOPE(...)                                                                                                \
    struct weft_span WEFT_JOIN_(weft_scope_, __COUNTER__) __attribute__((cleanup(weft_end_scope_), unused)) =          \
        WEFT_BEGIN(__VA_ARGS__)

/* WEFT_BEGIN(stream, name, attributes...) gives a struct weft_span, and
 * WEFT_END(span, attributes...) ends it, on any thread. The span counts as failed if it has
 * the attribute "error" with a value other than 0, false or "": weft_int("error", status). */
#define WEFT_BEGIN(...) WEFT_NOTIFY_(WEFT_BEGIN_, __VA_ARGS__, weft_attr_(NULL, 0))
#define WEFT_END(...) WEFT_END_WITH_(__VA_ARGS__, weft_attr_(NULL, 0))

/* WEFT_MARK(stream, name, attributes...) is an instant. */
#define WEFT_MARK(...) ((void)WEFT_NOTIFY_(WEFT_MARK_, __VA_ARGS__, weft_attr_(NULL, 0)))

/* WEFT_COUNT(stream, name, amount) adds to a counter, and WEFT_GAUGE(stream, name, level) sets a gauge.
 * A name that ends in _bytes or _seconds has that unit. */
#define WEFT_COUNT(stream, name, amount) WEFT_METRIC_(WEFT_COUNTER_, stream, name, amount)
#define WEFT_GAUGE(stream, name, level) WEFT_METRIC_(WEFT_GAUGE_, stream, name, level)

struct weft_stream {
    const char *identity_;
    size_t length_;
    int wanted_;
};

struct weft_attr {
    const char *key_;
    int type_;
    union {
        const char *text;
        uint64_t bits;
        double real;
    } value_;
};

enum { WEFT_BEGIN_ = 8, WEFT_END_ = 9, WEFT_MARK_ = 16, WEFT_COUNTER_ = 122, WEFT_GAUGE_ = 124 };
enum { WEFT_TEXT_ = 1, WEFT_INT_, WEFT_UINT_, WEFT_FLOAT_, WEFT_BOOL_ };

static inline struct weft_attr weft_attr_(const char *key, int type) {
    struct weft_attr attr = {key, type, {NULL}};
    return attr;
}

#define WEFT_ATTR_(function, parameter, type, field, conversion)                                                       \
    static inline struct weft_attr function(const char *key, parameter value) {                                        \
        struct weft_attr attr = weft_attr_(key, type);                                                                 \
        attr.value_.field = conversion;                                                                                \
        return attr;                                                                                                   \
    }

/* The attributes. Each takes a key and a value. */
WEFT_ATTR_(weft_text, const char *, WEFT_TEXT_, text, value)
WEFT_ATTR_(weft_int, int64_t, WEFT_INT_, bits, (uint64_t)value)
WEFT_ATTR_(weft_uint, uint64_t, WEFT_UINT_, bits, value)
WEFT_ATTR_(weft_float, double, WEFT_FLOAT_, real, value)
WEFT_ATTR_(weft_bool, weft_truth_, WEFT_BOOL_, bits, value)

/* Where the probe keeps what it has looked up for one use of a macro. It starts as zeros. */
struct weft_site_ {
    uint64_t words_[4];
};

/* The probe's one call. attrs ends with one of type 0. It returns the span's ID, or 0.
 * For an end, id is the span's. Otherwise it is 0 or the address of a site, which the probe of weft 1.0 ignores. */
typedef uint64_t weft_notify_fn_(struct weft_stream *stream, int type, uint64_t id, const char *name, const char *file,
                                 int line, const struct weft_attr *attrs);

struct weft_span {
    weft_notify_fn_ *notify_; /* NULL unless the begin was recorded. The library that ends it may have none. */
    struct weft_stream *stream_;
    uint64_t id_;
};

#ifndef WEFT_PROBE_SIDE_

#ifdef __cplusplus
extern "C" {
#endif

/* There is one in each executable and library, and it is NULL unless weft records. */
extern weft_notify_fn_ *weft_notify_;
__attribute__((weak, visibility("hidden"))) weft_notify_fn_ *weft_notify_;

#ifdef __linux__
/* Weak references, so that there is nothing to link. */
extern char *weft_getenv_(const char *) __asm__("secure_getenv");
static void *weft_dlopen_(const char *, int) __attribute__((weakref("dlopen")));
static void *weft_dlsym_(void *, const char *) __attribute__((weakref("dlsym")));

/* It runs before the program's own constructors. */
__attribute__((constructor(101))) static void weft_attach_(void) {
    const char *path = weft_notify_ || !weft_dlopen_ || !weft_dlsym_ ? NULL : weft_getenv_("WEFT_PROBE");
    /* A static program finds no symbol of its own, and could not share its C library with the probe. */
    void *probe = path && *path && weft_dlsym_(NULL, "dlopen") ? weft_dlopen_(path, 1) : NULL;
    union {
        void *symbol;
        weft_notify_fn_ *(*call)(void);
    } attach = {probe ? weft_dlsym_(probe, "weft_attach_1") : NULL};
    if (attach.symbol)
        weft_notify_ = attach.call();
}
#endif

#ifdef __cplusplus
}
#endif

#define WEFT_PASTE_(a, b) a##b
#define WEFT_JOIN_(a, b) WEFT_PASTE_(a, b)

/* Declares weft_here_, which points to a site of its own. */
#ifdef __cplusplus
/* A static variable in the caller would not do. A constexpr function may have none, and with
 * gcc one in an inline function or a template keeps dlclose from unloading the library. */
extern "C++" {
template <int> static inline struct weft_site_ *weft_numbered_site_() {
    static struct weft_site_ weft_own_;
    return &weft_own_;
}
}
#define WEFT_SITE_ struct weft_site_ *const weft_here_ = weft_numbered_site_<__COUNTER__>();
#elif defined(__clang__)
/* Each copy of an inline function may well have its own. */
#define WEFT_SITE_                                                                                                     \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wstatic-local-in-inline\"")                  \
    static struct weft_site_ weft_here_[1];                                                                            \
    _Pragma("clang diagnostic pop")
#else
#define WEFT_SITE_ static struct weft_site_ weft_here_[1];
#endif

#define WEFT_NOTIFY_(type, stream, name, ...)                                                                          \
    __extension__({                                                                                                    \
        struct weft_span weft_span_ = {NULL, &(stream), 0};                                                            \
        if (__builtin_expect(weft_notify_ != NULL, 0)) {                                                               \
            WEFT_SITE_                                                                                                 \
            weft_span_.id_ = weft_notify_(&(stream), type, WEFT_CAST_(uintptr_t, weft_here_), name, __FILE__,          \
                                          __LINE__, WEFT_LIST_(__VA_ARGS__));                                          \
            weft_span_.notify_ = weft_span_.id_ ? weft_notify_ : NULL;                                                 \
        }                                                                                                              \
        weft_span_;                                                                                                    \
    })

#define WEFT_METRIC_(type, stream, name, value)                                                                        \
    ((void)WEFT_NOTIFY_(type, stream, name, weft_float("value", WEFT_CAST_(double, value)), weft_attr_(NULL, 0)))

#define WEFT_END_WITH_(span, ...)                                                                                      \
    do {                                                                                                               \
        struct weft_span weft_ended_ = (span);                                                                         \
        if (__builtin_expect(weft_ended_.notify_ != NULL, 0))                                                          \
            weft_ended_.notify_(weft_ended_.stream_, WEFT_END_, weft_ended_.id_, NULL, NULL, 0, WEFT_LIST_(__VA_ARGS__));\
    } while (0)

static inline void weft_end_scope_(const struct weft_span *span) { WEFT_END(*span); }

#endif
#endif

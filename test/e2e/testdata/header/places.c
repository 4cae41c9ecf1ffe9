/* Has the macros wherever the header of 1.0 could. It is C and C++ both. */
#include <weft.h>

WEFT_STREAM(app, "app", "1");

static inline void in_static_inline(void) { WEFT_SCOPE(app, "static inline"); }

#if defined(__cplusplus) || defined(__clang__)
/* gcc allows C's inline functions no static names, and the header has always had some. */
#pragma GCC diagnostic push
#ifdef __clang__
#pragma clang diagnostic ignored "-Wstatic-in-inline"
#endif
inline void in_inline(void) { WEFT_SCOPE(app, "inline"); }
#pragma GCC diagnostic pop
#endif

#define TWICE(statement) statement; statement

void in_statements(int choice);
void in_statements(int choice) {
    in_static_inline();
    TWICE(WEFT_MARK(app, "argument of a macro"));
    WEFT_MARK(app, (WEFT_MARK(app, "inner"), "outer"));
    choice ? WEFT_MARK(app, "then") : WEFT_MARK(app, "else");
    switch (choice) {
    case 0:
        WEFT_MARK(app, "jumped over");
        break;
    default:
        WEFT_END(WEFT_BEGIN(app, "jumped to"));
    }
}

#ifdef __cplusplus

template <class T> void in_template() { WEFT_SCOPE(app, T::name()); }

struct Named {
    static const char *name() { return "named"; }
    operator const char *() const { return name(); }
    Named() { WEFT_MARK(app, __PRETTY_FUNCTION__); }
};

struct Members {
    weft_span initialised;
    Members() : initialised(WEFT_BEGIN(app, "initialiser")) {}
    weft_span by_default = [] { return WEFT_BEGIN(app, "default member initialiser"); }();
};

static const int in_static_object = [] { return WEFT_MARK(app, "static object"), 1; }();

#if __cplusplus >= 202002
constexpr int in_constexpr(bool is_traced) {
    if (is_traced)
        WEFT_MARK(app, "constexpr");
    return 1;
}
static_assert(in_constexpr(false) == 1, "it is still a constant");
#endif

int in_classes();
int in_classes() {
    in_template<Named>();
    WEFT_SCOPE(app, Named());
    WEFT_MARK(app, [] { return "lambda as a name"; }());
    Members members;
    [&] { WEFT_END(members.initialised); }();
    return in_static_object;
}

#endif

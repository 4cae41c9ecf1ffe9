/* The path of a call, from its stub to its tracer. */
#include "preload.h"

#include <stdarg.h>

static THREAD_LOCAL struct {
    const struct guard *outermost; /* NULL outside MPI */

    /* The last call of a front, until it reaches the library. One that never does is left behind. */
    const struct hook *front;
    const void *front_site;

    const struct further_args *of_pcontrol;
} thread;

/* WORDS_n(f) is f(0), f(1) and so on. */
#define WORDS_1(f) f(0)
#define WORDS_2(f) WORDS_1(f), f(1)
#define WORDS_3(f) WORDS_2(f), f(2)
#define WORDS_4(f) WORDS_3(f), f(3)
#define WORDS_5(f) WORDS_4(f), f(4)
#define WORDS_6(f) WORDS_5(f), f(5)
#define WORDS_7(f) WORDS_6(f), f(6)
#define WORDS_8(f) WORDS_7(f), f(7)
#define WORDS_9(f) WORDS_8(f), f(8)
#define WORDS_10(f) WORDS_9(f), f(9)
#define WORDS_11(f) WORDS_10(f), f(10)
#define WORDS_12(f) WORDS_11(f), f(11)
#define WORDS_13(f) WORDS_12(f), f(12)
#define PARAMETER(i) mpi_word word##i
#define ARGUMENT(i) word##i
#define STORE(i) call.args[i] = word##i
#define STORED(i) call->args[i]

#ifdef __aarch64__
#define REGISTER_WORDS WORDS_8
#else
#define REGISTER_WORDS WORDS_6
#endif

/* Reports whether a call continues that of a front. If the front jumped, it returns to the program itself. */
static inline bool continues_front(const struct hook *hook, const void *caller) {
    const struct hook *front = thread.front;
    if (LIKELY(!front) || front->plain != hook->plain)
        return false;
    return caller == thread.front_site || module_holds(front->module, caller) || is_in_module(ROLE_FRONT, caller);
}

/* The call is a jump, so the front finds its stack as the program left it, however many arguments are there. */
static mpi_word enter_front(REGISTER_WORDS(PARAMETER)) {
    const struct hook *hook = current_hook;
    const void *caller = __builtin_return_address(0);
    if (!continues_front(hook, caller)) {
        thread.front = hook;
        thread.front_site = caller;
    }
    return ((__typeof__(enter_front) *)hook->real)(REGISTER_WORDS(ARGUMENT));
}

/* A function ignores the words that it does not have. */
static __attribute__((noinline)) int pass_on(struct mpi_call *call) {
    return ((int (*)(WORDS_13(PARAMETER)))call->real)(WORDS_13(STORED));
}

static inline bool is_made_by_mpi(const struct hook *hook, const void *site) {
    if (module_holds(hook->module, site))
        return true;
    return UNLIKELY(atomic_load_explicit(&has_plugins, memory_order_relaxed)) && is_in_module(ROLE_PLUGIN, site);
}

/* When one function of MPI's jumps to another, that returns to weft. */
static __attribute__((noinline)) bool is_nested(const struct hook *hook, const void *site, const struct guard *guard) {
    return is_made_by_mpi(hook, site) || is_in_weft(site) || is_in_progress(thread.outermost, guard);
}

static inline mpi_tracer *tracer_of(const struct hook *hook) {
    mpi_tracer *const *tracers = atomic_load_explicit(&hook->module->tracers, memory_order_acquire);
    if (UNLIKELY(!tracers))
        tracers = hook->module->role == ROLE_LIBRARY ? attach_probe(hook->module) : attached_tracers();
    return tracers[hook->entry];
}

static __attribute__((noinline)) int dispatch(struct mpi_call *call, const struct hook *hook) {
    struct guard guard;
    call->entry = hook->entry;
    if (continues_front(hook, call->site)) {
        call->site = thread.front_site;
        thread.front = NULL;
    }
    if (UNLIKELY(thread.outermost) && is_nested(hook, call->site, &guard))
        return pass_on(call);
    guard.canary = canary_of(&guard);
    thread.outermost = &guard;
    mpi_tracer *tracer = is_made_by_mpi(hook, call->site) ? NULL : tracer_of(hook);
    int result = LIKELY(tracer) ? tracer(call) : pass_on(call);
    thread.outermost = NULL;
    return result;
}

/* Each reads no more of the stack than its function has arguments. */
#define DEFINE_ENTER(count)                                 \
    static int enter_##count(WORDS_##count(PARAMETER)) {    \
        struct mpi_call call;                               \
        WORDS_##count(STORE);                               \
        call.real = current_hook->real;                     \
        call.site = __builtin_return_address(0);            \
        return dispatch(&call, current_hook);               \
    }

DEFINE_ENTER(2)
DEFINE_ENTER(4)
DEFINE_ENTER(6)
DEFINE_ENTER(7)
DEFINE_ENTER(8)
DEFINE_ENTER(9)
DEFINE_ENTER(10)
DEFINE_ENTER(11)
DEFINE_ENTER(12)
DEFINE_ENTER(13)

static mpi_function *const enter_with[MPI_MOST_ARGS + 1] = {
#define ENTER(count) (mpi_function *)enter_##count
    ENTER(2), ENTER(2), ENTER(2), ENTER(4), ENTER(4), ENTER(6), ENTER(6), ENTER(7), ENTER(8), ENTER(9), ENTER(10), ENTER(11), ENTER(12), ENTER(13),
};

/* MPI_Pcontrol may have further arguments of any type, which a tool may read. They
 * are in the registers for numbers, in those for words, and then on the stack. */
struct further_args {
    int (*real)(mpi_word level, ...);
    double numbers[8];
    mpi_word words[21];
};

#define NUMBER(i) further->numbers[i]
#define FIRST_WORD(i) further->words[i]
#define LATER_WORD(i) further->words[8 + (i)]

static int finish_pcontrol(mpi_word level) {
    const struct further_args *further = thread.of_pcontrol;
    return further->real(level, WORDS_8(NUMBER), WORDS_8(FIRST_WORD), WORDS_13(LATER_WORD));
}

static int enter_pcontrol(mpi_word level, ...) {
    const struct hook *hook = current_hook;
    struct further_args further;
    further.real = (int (*)(mpi_word, ...))hook->real;
    va_list args;
    va_start(args, level);
    for (size_t i = 0; i < sizeof further.numbers / sizeof *further.numbers; i++)
        further.numbers[i] = va_arg(args, double);
    for (size_t i = 0; i < sizeof further.words / sizeof *further.words; i++)
        further.words[i] = va_arg(args, mpi_word);
    va_end(args);
    thread.of_pcontrol = &further;
    struct mpi_call call = {.real = (mpi_function *)finish_pcontrol, .site = __builtin_return_address(0), .args = {level}};
    return dispatch(&call, hook);
}

#define PARAMETER_COUNT(name, count, ...) count,
static const uint8_t parameter_counts[MPI_ENTRY_COUNT] = {MPI_ENTRIES(PARAMETER_COUNT)};

/* A tool's MPI_Pcontrol is recorded in front of the tool, since few pass it on. */
mpi_function *handler_for(enum role role, struct name name) {
    if (name.is_of_c && name.entry == parse_name("MPI_Pcontrol").entry)
        return (mpi_function *)enter_pcontrol;
    return name.is_of_c && role == ROLE_LIBRARY ? enter_with[parameter_counts[name.entry]] : (mpi_function *)enter_front;
}

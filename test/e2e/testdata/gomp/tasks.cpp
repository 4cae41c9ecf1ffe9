// Tasks whose blocks of arguments libgomp treats in some special way. It prints how many
// tasks ran, and traps if one got the wrong values.
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <initializer_list>
#include <omp.h>

static std::atomic<long> tasks, copies;

static void check(bool right) {
    if (!right)
        __builtin_trap();
}

// It knows its own address, so it cannot be moved with memcpy.
struct Anchored {
    const Anchored *self = this;
    bool counted = false;
    Anchored() { copies++; }
    Anchored(const Anchored &) { copies++; }
    ~Anchored() { copies--; }
};

struct alignas(256) Aligned {
    int value;
};

// Each expands to 100 variables, which make a block that has no copy function and is large.
#define TEN(f, x) f(x##0) f(x##1) f(x##2) f(x##3) f(x##4) f(x##5) f(x##6) f(x##7) f(x##8) f(x##9)
#define HUNDRED(f) TEN(f, v0) TEN(f, v1) TEN(f, v2) TEN(f, v3) TEN(f, v4) TEN(f, v5) TEN(f, v6) TEN(f, v7) TEN(f, v8) TEN(f, v9)
#define DECLARE(name) long name = seed++;
#define ADD(name) +name

static void blocks(bool deferred, long seed) {
    Anchored anchored;
    Aligned aligned{7};
#pragma omp task firstprivate(anchored, aligned) if (deferred)
    {
        check(anchored.self == &anchored && aligned.value == 7 && uintptr_t(&aligned) % 256 == 0);
        tasks++;
    }
    long expected = 100 * seed + 4950;
    HUNDRED(DECLARE)
#pragma omp task if (deferred)
    {
        check(0 HUNDRED(ADD) == expected);
        tasks++;
    }
    omp_event_handle_t plain = {}, copied = {};
#pragma omp task detach(plain) if (deferred)
    {
        omp_fulfill_event(plain);
        tasks++;
    }
#pragma omp task detach(copied) firstprivate(anchored) if (deferred)
    {
        check(anchored.self == &anchored);
        omp_fulfill_event(copied);
        tasks++;
    }
#pragma omp taskwait
}

static void late_fulfilment() {
    omp_event_handle_t event = {};
    std::atomic<bool> second_ran{false};
    int order = 0;
#pragma omp task detach(event) depend(out : order) // late
    tasks++;
#pragma omp task depend(in : order) shared(second_ran)
    {
        second_ran = true;
        tasks++;
    }
    check(!second_ran);
    omp_fulfill_event(event);
#pragma omp taskwait
    (void)order;
}

#define PRAGMA(text) _Pragma(#text)
#define TASKLOOP(type, from, test, step, ...)                                       \
    do {                                                                            \
        bool counted = false;                                                       \
        long sum = 0, expected = 0;                                                 \
        PRAGMA(omp taskloop firstprivate(counted) reduction(+ : sum) __VA_ARGS__)   \
        for (type i = from; i test; i step) {                                       \
            tasks += !counted;                                                      \
            counted = true;                                                         \
            sum += i;                                                               \
        }                                                                           \
        for (type i = from; i test; i step)                                         \
            expected += i;                                                          \
        check(sum == expected);                                                     \
    } while (0)

static void taskloops(long n, int k) {
    TASKLOOP(long, 0, < n, ++, grainsize(k));
    TASKLOOP(long, n, > 0, -= 2, grainsize(strict : k));
    TASKLOOP(long, 0, < n, += 3, num_tasks(k) if (k % 2));
    TASKLOOP(unsigned long long, n, > 1, --, num_tasks(strict : k));
    TASKLOOP(unsigned long long, 0, < (unsigned long long)n, ++, );
    Anchored anchored;
#pragma omp taskloop firstprivate(anchored) grainsize(k) nogroup
    for (long i = 0; i < n; i++) {
        check(anchored.self == &anchored);
        tasks += !anchored.counted;
        anchored.counted = true;
    }
#pragma omp taskwait
}

int main(int argc, char **) {
    blocks(true, argc); // in no team
#pragma omp parallel num_threads(3)
#pragma omp single
    {
        blocks(true, argc);
        blocks(false, argc);
        late_fulfilment();
        for (long n : {0, 1, 2, 7, 12, 50, 300})
            for (int k : {1, 2, 5, 13})
                taskloops(n, k);
    }
    check(copies == 0);
    std::printf("%ld\n", tasks.load());
}

// What the cases share. They are written against Intel's headers.
#pragma once

#include <xpti/xpti_trace_framework.hpp>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <thread>
#include <vector>

using xpti::payload_t;
using Result = xpti::result_t;

constexpr Result Success = Result::XPTI_RESULT_SUCCESS, False = Result::XPTI_RESULT_FALSE,
                 Duplicate = Result::XPTI_RESULT_DUPLICATE, NotFound = Result::XPTI_RESULT_NOTFOUND,
                 Undelete = Result::XPTI_RESULT_UNDELETE, Invalid = Result::XPTI_RESULT_INVALIDARG;

inline std::map<std::string, void (*)()> cases;

#define CASE(name)                                                                                                     \
    static void name();                                                                                                \
    static const bool name##_listed = (cases[#name] = name);                                                           \
    static void name()

#define CHECK(...)                                                                                                     \
    do {                                                                                                               \
        if (!(__VA_ARGS__)) {                                                                                          \
            std::fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #__VA_ARGS__);                             \
            std::_Exit(1);                                                                                             \
        }                                                                                                              \
    } while (0)

inline bool same(const char *a, const char *b) { return a && b && std::strcmp(a, b) == 0; }

inline xpti_td *visit(payload_t place, uint64_t *instance = nullptr) {
    uint64_t ignored;
    return xptiMakeEvent("unused", &place, xpti::trace_algorithm_event, xpti_at::active, instance ? instance : &ignored);
}

inline payload_t here() { return payload_t("solve", "solver.cpp", 12, 3); }

inline xpti::string_id_t stringID(const std::string &text) {
    char *copy;
    return xptiRegisterString(text.c_str(), &copy);
}

// Each N is a callback of its own.
template <int N> inline std::atomic<int> heard;
template <int N> void hear(uint16_t, xpti_td *, xpti_td *, uint64_t, const void *) { heard<N>++; }

inline uint8_t liveStream(const char *name = "test") {
    xptiForceSetTraceEnabled(true);
    return xptiRegisterStream(name);
}

template <typename Work> void onThreads(int count, Work work) {
    std::vector<std::thread> threads;
    for (int i = 0; i < count; i++)
        threads.emplace_back(work, i);
    for (auto &thread : threads)
        thread.join();
}

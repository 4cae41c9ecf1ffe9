/* Holds the table of functions against a library's own header. It prints the name of each that the header lacks. */
#include <mpi.h>

#include "../probe/entries.h"

#include <cstdio>
#include <type_traits>

template <typename T> constexpr bool is_word = (std::is_integral_v<T> || std::is_pointer_v<T>) && sizeof(T) <= sizeof(void *);

template <typename... Parameters> constexpr bool takes_words(int (*)(Parameters...), size_t count) {
    return sizeof...(Parameters) == count && (is_word<Parameters> && ...);
}

constexpr bool takes_words(int (*)(int, ...), size_t) { return true; } // MPI_Pcontrol

/* The header's functions hide these, where it has them. */
struct absent {};
constexpr bool takes_words(absent, size_t) { return true; }
namespace fallbacks {
#define FALLBACK(name, ...) constexpr absent PMPI_##name;
MPI_ENTRIES(FALLBACK)
}
using namespace fallbacks;

int main() {
#define CHECK(name, count, ...)                                     \
    static_assert(takes_words(::PMPI_##name, count), #name);        \
    if (std::is_same_v<decltype(::PMPI_##name), const absent>)      \
        std::puts(#name);
    MPI_ENTRIES(CHECK)
}

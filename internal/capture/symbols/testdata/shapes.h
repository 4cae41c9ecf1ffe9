// Functions that both units inline, or have a copy of.
#include <vector>

namespace shapes {
template <class T> T total(const std::vector<T> &values) {
    T sum = 0;
    for (T value : values)
        sum += value;
    return sum;
}

struct grid {
    std::vector<int> cells;
    void grow(int by);
};
} // namespace shapes

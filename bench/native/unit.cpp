// One unit of a large program: templates, for the debug information that they make, and a
// parallel region that runs before main, for long enough to be sampled. The benchmark makes the
// other units from its object file, by changing the number in the name of the namespace.
#include <algorithm>
#include <ctime>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

namespace unit0000 {
template <int N> struct cell {
    double values[N];
    bool operator<(const cell &other) const { return values[0] < other.values[0]; }
};

template <int N> double relax(int steps) {
    std::vector<cell<N>> cells(steps);
    std::map<int, std::shared_ptr<cell<N>>> owners;
    std::unordered_map<int, std::deque<cell<N>>> history;
    std::function<void(int)> step = [&](int i) {
        owners[i] = std::make_shared<cell<N>>(cells[i]);
        history[i].push_back(*owners[i]);
    };
    for (int i = 0; i < steps; i++)
        step(i);
    std::stable_sort(cells.begin(), cells.end());
    return cells[0].values[0];
}

volatile double result;

struct start {
    start() {
#pragma omp parallel num_threads(1)
        for (std::clock_t end = std::clock() + CLOCKS_PER_SEC / 25; std::clock() < end;)
            result = relax<1>(200) + relax<2>(200) + relax<3>(200) + relax<4>(200);
    }
} started;
} // namespace unit0000

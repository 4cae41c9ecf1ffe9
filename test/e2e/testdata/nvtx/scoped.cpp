// NVTX's classes for C++.
#include <nvtx3/nvtx3.hpp>

struct solver {
    static constexpr const char *name = "solver";
};

static void sweep() { NVTX3_FUNC_RANGE_IN(solver); }

int main() {
    nvtx3::unique_range whole{"whole"};
    nvtx3::scoped_range_in<solver> step{"step", nvtx3::payload{3}, nvtx3::named_category_in<solver>{4, "compute"}};
    sweep();
    sweep();
}

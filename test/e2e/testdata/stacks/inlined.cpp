#include "spin.h"

#define INLINED inline __attribute__((always_inline))

namespace mesh {
template <typename T> struct Grid {
    INLINED void relax() {
        spin(200); // relax
        USE(this);
    }
    INLINED void sweep() {
        relax(); // sweep
        USE(this);
    }
};

FUNCTION void solve(Grid<double> &grid) {
    grid.sweep(); // solve
}
} // namespace mesh

FUNCTION int main() {
    mesh::Grid<double> grid;
    mesh::solve(grid); // main
    return 0;
}

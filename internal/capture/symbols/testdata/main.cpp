#include "shapes.h"

int main(int argc, char **) {
    shapes::grid g;
    g.cells.push_back(argc);
    g.grow(argc);
    return shapes::total(g.cells);
}

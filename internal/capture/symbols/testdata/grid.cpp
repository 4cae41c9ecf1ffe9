#include "shapes.h"

void shapes::grid::grow(int by) {
    for (int i = 0; i < by; i++)
        cells.push_back(total(cells) + i);
}

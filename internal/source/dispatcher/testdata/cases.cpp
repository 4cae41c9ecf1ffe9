// With no argument this lists the cases, and otherwise it runs the one named.
// The prefix of a case says where it must hold:
//
//   both_    on weft's dispatcher and on Intel's
//   mended_  on weft's, and not on Intel's
//   weft_    on weft's; Intel's is not tried, since it makes no such promise
#include "behaviour.hpp"
#include "defects.hpp"
#include "layouts.hpp"
#include "robustness.hpp"

int main(int argc, char **argv) {
    if (argc > 1)
        cases.at(argv[1])();
    else
        for (auto &named : cases)
            std::puts(named.first.c_str());
}

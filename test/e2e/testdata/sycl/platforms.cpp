// Has a SYCL runtime list its platforms, which needs neither its compiler nor its headers.
#include <memory>
#include <vector>

namespace sycl {
inline namespace _V1 {
struct platform {
    static std::vector<platform> get_platforms();
    std::shared_ptr<void> impl;
};
} // namespace _V1
} // namespace sycl

int main() { sycl::platform::get_platforms(); }

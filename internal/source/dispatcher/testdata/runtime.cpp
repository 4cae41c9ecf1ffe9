// A runtime that finds its dispatcher as real ones do, through Intel's libxpti.a.
#include <cstdio>
#include <xpti/xpti_trace_framework.h>

int main() {
    xptiFrameworkInitialize();
    std::printf("enabled %d\n", xptiTraceEnabled());
    xptiInitialize("solver", 2, 1, "two");
#ifdef NOTIFY
    xptiNotifySubscribers(xptiRegisterStream("solver"), xpti::trace_diagnostics, nullptr, nullptr, 0, "news");
#endif
    xptiFinalize("solver");
    xptiFrameworkFinalize();
}

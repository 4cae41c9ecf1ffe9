// Begins a span, clears its environment, and has a plugin end the span. With -DPLUGIN it is that plugin.
#include <cstdlib>
#include <dlfcn.h>
#include <string>
#include <weft.h>

#ifdef PLUGIN

extern "C" void finish(weft_span span) { WEFT_END(span, weft_text("by", std::string("a plugin that cannot find weft").c_str())); }

#else

WEFT_STREAM(host, "host", "1");
WEFT_STREAM(unwanted, "unwanted", "1");

int main(int, char **argv) {
    weft_span span =
        WEFT_BEGIN(host, "load", weft_text("path", std::string("a text that lives on the heap").c_str()), weft_bool("any", 1ull << 32));
    clearenv();
    WEFT_MARK(unwanted, "first used now");
    reinterpret_cast<void (*)(weft_span)>(dlsym(dlopen(argv[1], RTLD_NOW), "finish"))(span);
}

#endif

/* Asks the processor itself, and for AVX the operating system too, before any library that assumes an answer loads. */
#include <string.h>

#define FEATURE(known) if (!strcmp(name, known)) return __builtin_cpu_supports(known) != 0

int cpu_has(const char *name) {
    __builtin_cpu_init();
    FEATURE("sse3");
    FEATURE("ssse3");
    FEATURE("sse4.1");
    FEATURE("sse4.2");
    FEATURE("popcnt");
    FEATURE("avx");
    FEATURE("avx2");
    FEATURE("bmi2");
    FEATURE("f16c");
    FEATURE("fma");
    return 0;
}

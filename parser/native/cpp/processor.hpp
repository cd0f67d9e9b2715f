// Asks the processor which kernels it can run.
#pragma once

#include <string>
#include <vector>

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace KERNEL {

// Returns their names, the fastest first.
inline std::vector<std::string> usable_kernels() {
    std::vector<std::string> names;
#if defined(__x86_64__)
    // Every processor with VNNI has the other parts of AVX-512 that the build allows, and every one
    // with AVX2 has F16C.
    if (__builtin_cpu_supports("avx512vnni")) names.emplace_back("vnni");
    if (__builtin_cpu_supports("avx2")) names.emplace_back("avx2");
#elif defined(__aarch64__) && defined(__linux__)
    if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0) names.emplace_back("arm");
#elif defined(__aarch64__) && defined(__APPLE__)
    names.emplace_back("arm");
#endif
    names.emplace_back("plain");
    return names;
}

}  // namespace KERNEL

// Prints how many 8-bit multiplications and additions a second the core's widest instruction does,
// when it has no memory to read and waits for no result. `limit.py` compiles it for this processor.

#include <algorithm>
#include <chrono>
#include <cstdio>

// Twelve independent instructions, whose results go to the registers 2 to 13.
#define TWELVE(TEXT) ".irp n,2,3,4,5,6,7,8,9,10,11,12,13\n" TEXT "\n.endr"

#if defined(__AVX512VNNI__) && !defined(HELD_TO_AVX2)
constexpr int PRODUCTS = 64;
#define INSTRUCTIONS TWELVE("vpdpbusd %%zmm0, %%zmm1, %%zmm\\n")
#define REGISTER(N) "xmm" #N
#elif defined(__AVX2__)
constexpr int PRODUCTS = 32;
#define INSTRUCTIONS TWELVE("vpmaddubsw %%ymm0, %%ymm1, %%ymm\\n")
#define REGISTER(N) "xmm" #N
#else
constexpr int PRODUCTS = 16;
#define INSTRUCTIONS TWELVE("sdot v\\n\\().4s, v0.16b, v1.16b")
#define REGISTER(N) "v" #N
#endif

int main() {
    constexpr int TURNS = 10'000'000;
    double best = 0;
    for (int round = 0; round < 20; ++round) {
        const auto start = std::chrono::steady_clock::now();
        for (int turn = 0; turn < TURNS; ++turn) {
            asm volatile(INSTRUCTIONS ::
                             : REGISTER(2), REGISTER(3), REGISTER(4), REGISTER(5), REGISTER(6),
                               REGISTER(7), REGISTER(8), REGISTER(9), REGISTER(10), REGISTER(11),
                               REGISTER(12), REGISTER(13));
        }
        const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
        best = std::max(best, 2.0 * PRODUCTS * 12 * TURNS / seconds.count());
    }
    std::printf("%.0f\n", best);
}

// The kernel for x86 processors with AVX2. `plain.hpp` says what each name means.
#pragma once

#include <immintrin.h>

#include <cstdint>
#include <cstring>

namespace KERNEL {

// With more rows, a tile's weights and sums no longer fit the 16 registers.
constexpr int LANES = 8, DEPTH = 8, TILE_ROWS = 2, TILE_VECTORS = 4;
using Floats = float __attribute__((vector_size(32)));
using Ints = std::int32_t __attribute__((vector_size(32)));

// Four products meet in 16 bits before they are widened, which saves a quarter of the
// multiplications. `weights.hpp` rounds the weights so that they cannot overflow there.
inline Ints dot(Ints sums, const std::uint8_t* bytes, const Ints* weights) {
    const auto pairs = [&](int four) {
        std::int32_t factors = 0;
        std::memcpy(&factors, bytes + 4 * four, sizeof factors);
        return _mm256_maddubs_epi16(_mm256_set1_epi32(factors), __m256i(weights[four]));
    };
    const __m256i fours = _mm256_add_epi16(pairs(0), pairs(1));
    return sums + Ints(_mm256_madd_epi16(fours, _mm256_set1_epi16(1)));
}

inline Floats load_halves(const std::uint16_t* halves) {
    return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(halves)));
}

inline void store_low_bytes(std::uint8_t* bytes, Ints values) {
    const __m256i fours = _mm256_shuffle_epi8(__m256i(values), _mm256_set1_epi32(0x0C080400));
    const __m128i upper = _mm256_extracti128_si256(fours, 1);
    const __m128i eight = _mm_unpacklo_epi32(_mm256_castsi256_si128(fours), upper);
    std::memcpy(bytes, &eight, LANES);
}

inline Floats min(Floats a, Floats b) { return _mm256_min_ps(a, b); }
inline Floats max(Floats a, Floats b) { return _mm256_max_ps(a, b); }

}  // namespace KERNEL

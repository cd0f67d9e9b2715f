// The kernel for x86 processors with AVX-512 VNNI. `plain.hpp` says what each name means.
#pragma once

#include <immintrin.h>

#include <cstdint>
#include <cstring>

namespace KERNEL {

// A tile's 24 sums hide the instruction's latency, and leave registers for its weights.
constexpr int LANES = 16, DEPTH = 4, TILE_ROWS = 6, TILE_VECTORS = 4;
using Floats = float __attribute__((vector_size(64)));
using Ints = std::int32_t __attribute__((vector_size(64)));

inline Ints dot(Ints sums, const std::uint8_t* bytes, const Ints* weights) {
    std::int32_t four = 0;
    std::memcpy(&four, bytes, sizeof four);
    return Ints(_mm512_dpbusd_epi32(__m512i(sums), _mm512_set1_epi32(four), __m512i(*weights)));
}

inline Floats load_halves(const std::uint16_t* halves) {
    return _mm512_cvtph_ps(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(halves)));
}

inline void store_low_bytes(std::uint8_t* bytes, Ints values) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(bytes), _mm512_cvtepi32_epi8(__m512i(values)));
}

inline Floats min(Floats a, Floats b) { return _mm512_min_ps(a, b); }
inline Floats max(Floats a, Floats b) { return _mm512_max_ps(a, b); }

}  // namespace KERNEL

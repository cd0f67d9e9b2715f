// The kernel for any processor. It uses no instruction by name, and is the others' reference.
//
// A kernel is all that differs between processors. The engine is compiled once with each, in a
// namespace of its name, and gives the same bits with all of them.
#pragma once

#include <cstdint>
#include <cstring>

namespace KERNEL {

constexpr int LANES = 4;  // numbers in a vector
constexpr int DEPTH = 8;  // bytes of a row that one `dot` multiplies
// A product keeps the sums of this many rows and vectors of columns in registers.
constexpr int TILE_ROWS = 3, TILE_VECTORS = 2;
using Floats = float __attribute__((vector_size(16)));
using Ints = std::int32_t __attribute__((vector_size(16)));

// Adds DEPTH products to each sum. A vector of `weights` has four signed bytes for each lane.
// `weights.hpp` ensures that the products at places 0, 1, 4 and 5 add up within 16 bits, and so do
// the other four. Any processor multiplies such numbers quickly.
inline Ints dot(Ints sums, const std::uint8_t* bytes, const Ints* weights) {
    using Shorts = std::int16_t __attribute__((vector_size(16)));
    using Bits = std::uint16_t __attribute__((vector_size(16)));
    Shorts halves{};
    for (int four = 0; four < DEPTH / 4; ++four) {
        std::int32_t own = 0;
        std::memcpy(&own, bytes + 4 * four, sizeof own);
        const auto factors = Bits(Ints{} + own), pairs = Bits(weights[four]);
        halves += Shorts(factors & 0xFF) * (Shorts(pairs << 8) >> 8);
        halves += Shorts(factors >> 8) * (Shorts(pairs) >> 8);
    }
    using Words = std::uint32_t __attribute__((vector_size(16)));
    return sums + (Ints(Words(halves) << 16) >> 16) + (Ints(halves) >> 16);
}

// Reads finite numbers in half precision.
inline Floats load_halves(const std::uint16_t* halves) {
    const Ints bits = {halves[0], halves[1], halves[2], halves[3]};
    const Floats sizes = Floats((bits & 0x7FFF) << 13) * 0x1p112F;  // the exponents' biases differ
    return bits < 0x8000 ? sizes : -sizes;
}

inline void store_low_bytes(std::uint8_t* bytes, Ints values) {
    for (int lane = 0; lane < LANES; ++lane) bytes[lane] = std::uint8_t(values[lane]);
}

inline Floats min(Floats a, Floats b) { return a < b ? a : b; }
inline Floats max(Floats a, Floats b) { return a > b ? a : b; }

}  // namespace KERNEL

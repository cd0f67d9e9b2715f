// The kernel for any processor, and the reference for the others.
//
// A kernel is all that differs between processors. The engine is compiled once with each, in a
// namespace of its name, and gives the same bits with all of them.
#pragma once

#include <cstdint>

namespace KERNEL {

constexpr int LANES = 4;  // numbers in a vector
constexpr int DEPTH = 8;  // bytes of a row that one `dot` multiplies
// A product keeps the sums of this many rows and vectors of columns in registers.
constexpr int TILE_ROWS = 1, TILE_VECTORS = 2;
using Floats = float __attribute__((vector_size(16)));
using Ints = std::int32_t __attribute__((vector_size(16)));

// Adds DEPTH products to each sum. A vector of `weights` has four signed bytes for each lane.
inline Ints dot(Ints sums, const std::uint8_t* bytes, const Ints* weights) {
    for (int place = 0; place < DEPTH; ++place) {
        const auto* signed_bytes = reinterpret_cast<const std::int8_t*>(weights + place / 4);
        for (int lane = 0; lane < LANES; ++lane) {
            sums[lane] += bytes[place] * signed_bytes[4 * lane + place % 4];
        }
    }
    return sums;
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

// The kernel for ARM processors with the dot product. `plain.hpp` says what each name means.
#pragma once

#include <arm_neon.h>

#include <cstdint>
#include <cstring>

namespace KERNEL {

constexpr int LANES = 4, DEPTH = 16, TILE_ROWS = 6, TILE_VECTORS = 2;
using Floats = float __attribute__((vector_size(16)));
using Ints = std::int32_t __attribute__((vector_size(16)));

// The instruction takes two signed factors, so the bytes are moved down by 128. That cancels in
// the end, because a column's weights add up to zero.
inline Ints dot(Ints sums, const std::uint8_t* bytes, const Ints* weights) {
    const auto factors = int8x16_t(vsubq_u8(vld1q_u8(bytes), vdupq_n_u8(128)));
    auto total = int32x4_t(sums);
    total = vdotq_laneq_s32(total, int8x16_t(weights[0]), factors, 0);
    total = vdotq_laneq_s32(total, int8x16_t(weights[1]), factors, 1);
    total = vdotq_laneq_s32(total, int8x16_t(weights[2]), factors, 2);
    return Ints(vdotq_laneq_s32(total, int8x16_t(weights[3]), factors, 3));
}

inline Floats load_halves(const std::uint16_t* halves) {
    return Floats(vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(halves))));
}

inline void store_low_bytes(std::uint8_t* bytes, Ints values) {
    const int16x4_t shorts = vmovn_s32(int32x4_t(values));
    const int8x8_t twice = vmovn_s16(vcombine_s16(shorts, shorts));
    std::memcpy(bytes, &twice, LANES);
}

inline Floats min(Floats a, Floats b) { return Floats(vminq_f32(float32x4_t(a), float32x4_t(b))); }
inline Floats max(Floats a, Floats b) { return Floats(vmaxq_f32(float32x4_t(a), float32x4_t(b))); }

}  // namespace KERNEL

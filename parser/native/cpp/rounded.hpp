// A product's left factor: rows of activations in 8 bits.
#pragma once

#include <cstdint>

#include "floats.hpp"

namespace KERNEL {

// Rounding errs least when the bytes have about the range of the weights. See `weights.hpp`.
constexpr int MAX_BYTE = 191;
constexpr float LAYER_NORM_EPSILON = 1e-6F;

// The bytes count steps up from a row's lowest value. Each row has its own step, so that no row
// depends on another.
class Rounded {
public:
    struct Scale {
        float mean, step;
    };

    Rounded(int rows, int columns)
        : bytes_(rows, columns), scales_(rows), share_(1 / float(columns)) {}

    void reserve(int rows) {
        bytes_.reserve(rows);
        scales_.resize(bytes_.rows());
    }

    // `values` is a padded row.
    void set(int row, const float* values) {
        const int size = bytes_.stride();
        const float low = lowest(values, size), range = highest(values, size) - low + 1e-20F;
        const float mean = share_ * sum(size, [=](int at) { return load(values + at); });
        const float steps_per_unit = MAX_BYTE / range;
        std::uint8_t* bytes = bytes_[row];
        for (int place = 0; place < size; place += LANES) {
            const Floats steps = (load(values + place) - low) * steps_per_unit;
            store_low_bytes(bytes + place, Ints(steps + ROUNDER));
        }
        scales_[row] = {mean, range * (1.0F / MAX_BYTE)};
    }

    // Layer normalisation changes only the scale. Its own weights are folded into the next layer's.
    void set_normalized(int row, const float* values) {
        set(row, values);
        const auto [mean, step] = scales_[row];
        const auto square = [=](int at) { return load(values + at) * load(values + at); };
        const float variance = std::max(share_ * sum(bytes_.columns(), square) - mean * mean, 0.0F);
        scales_[row] = {0, step / std::sqrt(variance + LAYER_NORM_EPSILON)};
    }

    const Matrix<std::uint8_t>& bytes() const { return bytes_; }
    Scale scale(int row) const { return scales_[row]; }

private:
    Matrix<std::uint8_t> bytes_;
    std::vector<Scale> scales_;
    float share_;
};

}  // namespace KERNEL

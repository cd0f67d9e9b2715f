// A linear layer with 8-bit weights, and its product.
#pragma once

#include <cstdint>

#include "weights.hpp"

namespace KERNEL {

// Some consecutive rows.
struct Span {
    int first, count;
};

class Dense {
public:
    // `kernel` is [inputs, outputs]. With `is_fine`, a second product adds what rounding it lost.
    Dense(View<const float> kernel, const std::vector<float>& bias, bool is_fine = false)
        : inputs_(kernel.rows),
          outputs_(kernel.columns),
          weights_(std::size_t(fours()) * padded(outputs_) / LANES),
          totals_(padded(outputs_)),
          scales_(padded(outputs_)),
          bias_(padded(outputs_)) {
        require(0 < inputs_ && inputs_ <= MAX_INPUTS && 0 < outputs_, "a layer has a bad size");
        require(int(bias.size()) == outputs_, "a bias does not fit its layer");
        std::copy(bias.begin(), bias.end(), bias_.begin());
        std::vector<double> weights(inputs_);
        std::vector<float> lost(is_fine ? std::size_t(inputs_) * outputs_ : 0);
        for (int output = 0; output < outputs_; ++output) {
            for (int input = 0; input < inputs_; ++input) weights[input] = kernel[input][output];
            const Column column = round_column(weights);
            pack(output, column);
            for (int input = 0; is_fine && input < inputs_; ++input) {
                lost[std::size_t(input) * outputs_ + output] =
                    kernel[input][output] - column.at(input);
            }
        }
        if (is_fine)
            remainder_.emplace_back(View<const float>{lost.data(), inputs_, outputs_}, bias);
    }

    int inputs() const { return inputs_; }
    int outputs() const { return outputs_; }

    // Sets the rows of `out`, from `first_out` on, to the product plus the bias.
    void apply(const Rounded& in, Span rows, Matrix<float>& out, int first_out = 0) const {
        multiply({in, bias_.data(), 0, out[first_out], out.stride()}, rows);
        for (const Dense& rest : remainder_) rest.add(in, rows, out, first_out);
    }

    // Adds the product to them, without the bias.
    void add(const Rounded& in, Span rows, Matrix<float>& out, int first_out = 0) const {
        multiply({in, out[first_out], out.stride(), out[first_out], out.stride()}, rows);
        for (const Dense& rest : remainder_) rest.add(in, rows, out, first_out);
    }

private:
    static constexpr int MAX_INPUTS = 1 << 16;  // more could overflow a sum
    static constexpr int CACHED_ROWS = 48;      // these stay in the first cache, beside a tile

    struct Operands {
        const Rounded& in;
        const float* base;
        std::ptrdiff_t base_stride;
        float* out;
        std::ptrdiff_t out_stride;
    };

    int fours() const { return padded(inputs_) / 4; }

    void pack(int output, const Column& column) {
        totals_[output] = column.total;
        scales_[output] = column.scale;
        const std::size_t vector = output / LANES, lane = output % LANES;
        auto* bytes = reinterpret_cast<std::int8_t*>(&weights_[vector * fours()]) + 4 * lane;
        for (int input = 0; input < inputs_; ++input) {
            bytes[input / 4 * sizeof(Ints) + input % 4] = column.bytes[input];
        }
    }

    void multiply(const Operands& operands, Span rows) const {
        const int vectors = padded(outputs_) / LANES;
        for (int start = 0; start < rows.count; start += CACHED_ROWS) {
            const int end = std::min(start + CACHED_ROWS, rows.count);
            for (int vector = 0; vector < vectors; vector += TILE_VECTORS) {
                for (int row = start; row < end; row += TILE_ROWS) {
                    fitted_tile(operands, rows.first, {row, end - row}, {vector, vectors - vector});
                }
            }
        }
    }

    // Picks the largest tile that is no larger than what is left.
    template <int ROWS = TILE_ROWS, int VECTORS = TILE_VECTORS>
    void fitted_tile(const Operands& operands, int first_in, Span rows, Span vectors) const {
        if constexpr (ROWS > 1) {
            if (rows.count < ROWS) {
                return fitted_tile<ROWS - 1, VECTORS>(operands, first_in, rows, vectors);
            }
        }
        if constexpr (VECTORS > BLOCK / LANES) {
            if (vectors.count < VECTORS) {
                return fitted_tile<ROWS, VECTORS - 1>(operands, first_in, rows, vectors);
            }
        }
        tile<ROWS, VECTORS>(operands, first_in, rows.first, vectors.first);
    }

    // The inner loops must be unrolled in full, or the sums leave their registers.
    template <int ROWS, int VECTORS>
    void tile(const Operands& operands, int first_in, int first_row, int first_vector) const {
        const auto& [in, base, base_stride, out, out_stride] = operands;
        const std::ptrdiff_t num_fours = fours(), depth = 4 * num_fours;
        const std::uint8_t* bytes = in.bytes()[first_in + first_row];
        const Ints* weights = &weights_[first_vector * num_fours];
        Ints sums[ROWS][VECTORS] = {};
        for (const auto* end = bytes + depth; bytes < end; bytes += DEPTH, weights += DEPTH / 4) {
#pragma GCC unroll 8
            for (int row = 0; row < ROWS; ++row) {
#pragma GCC unroll 8
                for (int v = 0; v < VECTORS; ++v) {
                    sums[row][v] = dot(sums[row][v], bytes + row * depth, weights + v * num_fours);
                }
            }
        }
#pragma GCC unroll 8
        for (int v = 0; v < VECTORS; ++v) {
            const int column = (first_vector + v) * LANES;
            const Floats scales = load(&scales_[column]), totals = load(&totals_[column]);
#pragma GCC unroll 8
            for (int row = 0; row < ROWS; ++row) {
                const int place = first_row + row;
                const auto [mean, step] = in.scale(first_in + place);
                const Floats of_bytes = __builtin_convertvector(sums[row][v], Floats);
                const Floats product = of_bytes * (step * scales) + mean * totals;
                const Floats total = product + load(base + place * base_stride + column);
                store(out + place * out_stride + column, total);
            }
        }
    }

    int inputs_, outputs_;
    std::vector<Ints> weights_;  // for each vector of columns, their weights by fours of inputs
    std::vector<float> totals_, scales_, bias_;
    std::vector<Dense> remainder_;  // one or none
};

}  // namespace KERNEL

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
          columns_(NUM_FIELDS, outputs_) {
        require(0 < inputs_ && inputs_ <= MAX_INPUTS && 0 < outputs_, "a layer has a bad size");
        require(int(bias.size()) == outputs_, "a bias does not fit its layer");
        std::copy(bias.begin(), bias.end(), columns_[BIAS]);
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
        multiply({in, columns_[BIAS], 0, out[first_out], out.stride()}, rows);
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

    enum Field : std::uint8_t { TOTAL, SCALE, BIAS, NUM_FIELDS };  // the rows of `columns_`

    struct Operands {
        const Rounded& in;
        const float* base;
        std::ptrdiff_t base_stride;
        float* out;
        std::ptrdiff_t out_stride;
    };

    int fours() const { return padded(inputs_) / 4; }

    void pack(int output, const Column& column) {
        columns_[TOTAL][output] = column.total;
        columns_[SCALE][output] = column.scale;
        const std::size_t vector = output / LANES, lane = output % LANES;
        auto* bytes = reinterpret_cast<std::int8_t*>(&weights_[vector * fours()]) + 4 * lane;
        for (int input = 0; input < inputs_; ++input) {
            bytes[input / 4 * sizeof(Ints) + input % 4] = column.bytes[input];
        }
    }

    // The processor's caches hold some rows, while the columns pass over them tile by tile.
    void multiply(const Operands& operands, Span rows) const {
        const int vectors = padded(outputs_) / LANES;
        for (int start = 0; start < rows.count; start += CACHED_ROWS) {
            const Span cached = {start, std::min(CACHED_ROWS, rows.count - start)};
            cover<TILE_ROWS, TILE_VECTORS>(operands, rows.first, cached, {0, vectors});
        }
    }

    // Covers an area with tiles, and what is left at its edges with smaller ones.
    template <int ROWS, int VECTORS>
    void cover(const Operands& operands, int first_in, Span rows, Span vectors) const {
        const int rows_left = rows.count % ROWS, vectors_left = vectors.count % VECTORS;
        const int end_row = rows.first + rows.count - rows_left;
        const int end_vector = vectors.first + vectors.count - vectors_left;
        for (int vector = vectors.first; vector < end_vector; vector += VECTORS) {
            for (int row = rows.first; row < end_row; row += ROWS) {
                tile<ROWS, VECTORS>(operands, first_in, row, vector);
            }
        }
        if constexpr (VECTORS > BLOCK / LANES) {
            const Span covered = {rows.first, end_row - rows.first};
            if (vectors_left > 0) {
                cover<ROWS, VECTORS - 1>(operands, first_in, covered, {end_vector, vectors_left});
            }
        }
        if constexpr (ROWS > 1) {
            if (rows_left > 0) {
                cover<ROWS - 1, VECTORS>(operands, first_in, {end_row, rows_left}, vectors);
            }
        }
    }

    // The inner loops must be unrolled in full, or the sums leave their registers.
    template <int ROWS, int VECTORS>
    void tile(const Operands& operands, int first_in, int first_row, int first_vector) const {
        const auto& [in, base, base_stride, out, out_stride] = operands;
        const std::ptrdiff_t num_fours = fours(), depth = 4 * num_fours;
        const std::uint8_t* bytes = in.bytes()[first_in + first_row];
        const Ints* weights = &weights_[first_vector * num_fours];
        Ints sums[ROWS][VECTORS] = {};
        const std::uint8_t* end = bytes + depth;
        do {
#pragma GCC unroll 8
            for (int row = 0; row < ROWS; ++row) {
#pragma GCC unroll 8
                for (int v = 0; v < VECTORS; ++v) {
                    sums[row][v] = dot(sums[row][v], bytes + row * depth, weights + v * num_fours);
                }
            }
            weights += DEPTH / 4;
        } while ((bytes += DEPTH) < end);
        const std::ptrdiff_t first_column = std::ptrdiff_t(first_vector) * LANES;
        const float* scales = columns_[SCALE] + first_column;
        const float* totals = columns_[TOTAL] + first_column;
#pragma GCC unroll 8
        for (int row = 0; row < ROWS; ++row) {
            const auto [mean, step] = in.scale(first_in + first_row + row);
            const float* from = base + (first_row + row) * base_stride + first_column;
            float* to = out + (first_row + row) * out_stride + first_column;
#pragma GCC unroll 8
            for (int at = 0; at < VECTORS * LANES; at += LANES) {
                const Floats sum = __builtin_convertvector(sums[row][at / LANES], Floats);
                const Floats product = sum * (step * load(scales + at)) + mean * load(totals + at);
                store(to + at, product + load(from + at));
            }
        }
    }

    int inputs_, outputs_;
    std::vector<Ints> weights_;  // for each vector of columns, their weights by fours of inputs
    Matrix<float> columns_;
    std::vector<Dense> remainder_;  // one or none
};

}  // namespace KERNEL

// The product of rounded rows and rounded columns, which are packed for the kernel.
#pragma once

#include <cstdint>

#include "weights.hpp"

namespace KERNEL {

// Some consecutive rows.
struct Span {
    int first, count;
};

// Each row of `out` becomes a product plus a row of `base`, which may be that same row.
struct Operands {
    const Rounded& in;
    const float* base;
    std::ptrdiff_t base_stride;
    float* out;
    std::ptrdiff_t out_stride;
};

class Product {
public:
    Product(int inputs, int outputs)
        : num_fours_(padded(inputs) / 4),
          weights_(num_fours_ * padded(outputs) / LANES),
          columns_(NUM_FIELDS, outputs) {}

    void set(int output, const Column& column) {
        columns_[TOTAL][output] = column.total;
        columns_[SCALE][output] = column.scale;
        const int vector = output / LANES, lane = output % LANES;
        auto* bytes = reinterpret_cast<std::int8_t*>(&weights_[vector * num_fours_]) + 4 * lane;
        for (std::size_t input = 0; input < column.bytes.size(); ++input) {
            bytes[input / 4 * sizeof(Ints) + input % 4] = column.bytes[input];
        }
    }

    // The processor's caches hold some rows, while the columns pass over them tile by tile.
    void multiply(const Operands& operands, Span rows) const {
        const int vectors = columns_.stride() / LANES;
        for (int start = 0; start < rows.count; start += CACHED_ROWS) {
            const Span cached = {start, std::min(CACHED_ROWS, rows.count - start)};
            cover<TILE_ROWS, TILE_VECTORS>(operands, rows.first, cached, {0, vectors});
        }
    }

private:
    static constexpr int CACHED_ROWS = 48;

    enum Field : std::uint8_t { TOTAL, SCALE, NUM_FIELDS };  // the rows of `columns_`

    // Covers an area with tiles, and what is left at its edges with smaller ones.
    template <int ROWS, int VECTORS>
    void cover(const Operands& operands, int first_in, Span rows, Span vectors) const {
        const int rows_left = rows.count % ROWS, vectors_left = vectors.count % VECTORS;
        const int end_row = rows.first + rows.count - rows_left;
        const int end_vector = vectors.first + vectors.count - vectors_left;
        for (int vector = vectors.first; vector < end_vector && rows.count >= ROWS;
             vector += VECTORS) {
            for (int row = rows.first; row < end_row; row += ROWS) {
                tile<ROWS, VECTORS>(operands, first_in, row, vector);
            }
        }
        if constexpr (VECTORS > BLOCK / LANES) {
            constexpr int NARROWER = VECTORS > TILE_VECTORS ? VECTORS / 2 : VECTORS - 1;
            const Span covered = {rows.first, end_row - rows.first};
            if (vectors_left > 0 && covered.count > 0) {
                cover<ROWS, NARROWER>(operands, first_in, covered, {end_vector, vectors_left});
            }
        }
        if constexpr (ROWS > 1) {
            // The search often has one or two rows, which leave registers for a wider tile.
            constexpr int WIDER = ROWS <= 3 ? std::min(2 * VECTORS, 8) : VECTORS;
            if (rows_left > 0) {
                cover<ROWS - 1, WIDER>(operands, first_in, {end_row, rows_left}, vectors);
            }
        }
    }

    // The inner loops must be unrolled in full, or the sums leave their registers.
    template <int ROWS, int VECTORS>
    void tile(const Operands& operands, int first_in, int first_row, int first_vector) const {
        const auto& [in, base, base_stride, out, out_stride] = operands;
        const std::ptrdiff_t num_fours = num_fours_, depth = 4 * num_fours;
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

    std::ptrdiff_t num_fours_;
    std::vector<Ints> weights_;  // for each vector of columns, their weights by fours of inputs
    Matrix<float> columns_;
};

}  // namespace KERNEL

// A table of embeddings in half precision.
#pragma once

#include <cstdint>

#include "floats.hpp"

namespace KERNEL {

constexpr int NUM_SPECIALS = 3;  // these ids add nothing to a sum

class Embedding {
public:
    explicit Embedding(View<const std::uint16_t> halves) : table_(halves) {
        require(halves.rows >= NUM_SPECIALS && halves.columns > 0, "a table is empty");
        std::fill(table_[0], table_[NUM_SPECIALS], 0);
        std::uint16_t largest = 0;
        for (const auto* half = table_[0]; half < table_[halves.rows]; ++half) {
            largest = std::max<std::uint16_t>(largest, *half & 0x7FFF);
        }
        require(largest < 0x7C00, "an embedding is not a finite number");
    }

    int size() const { return table_.columns(); }

    // Rejects ids out of range, among some of the columns.
    void check(View<const int> ids, int first, int end) const {
        require(0 <= first && first < end, "there are too few features");
        unsigned largest = 0;
        for (int row = 0; row < ids.rows; ++row) {
            for (int at = first; at < end; ++at)
                largest = std::max<unsigned>(largest, ids[row][at]);
        }
        require(largest < unsigned(table_.rows()), "an id is out of range");
    }

    // Starts to load rows that will soon be needed, since the table is larger than the caches.
    void prefetch(const int* ids, int count) const {
        for (int at = 0; at < count; ++at) {
            for (int place = 0; place < size(); place += 2 * BLOCK) {
                __builtin_prefetch(table_[ids[at]] + place);
            }
        }
    }

    // Sets a padded row to the sum of some checked ids' embeddings.
    void sum(const int* ids, int count, float* out) const {
        combine_rows(count, size(), out,
                     [&](int row, int at) { return load_halves(table_[ids[row]] + at); });
    }

private:
    Matrix<std::uint16_t> table_;
};

}  // namespace KERNEL

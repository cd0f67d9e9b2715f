// A table of embeddings in half precision.
#pragma once

#include <cstdint>
#include <memory>

#include "floats.hpp"

namespace KERNEL {

constexpr int NUM_SPECIALS = 3;  // these ids add nothing to a sum

class Embedding {
public:
    // The rows of `halves` are padded. They are not copied: `owner` keeps them alive.
    Embedding(View<const std::uint16_t> halves, int size, std::shared_ptr<const void> owner)
        : table_(halves), size_(size), owner_(std::move(owner)) {
        require(size > 0 && size <= halves.columns && halves.columns == padded(size),
                "a table is not padded to its size");
        std::uint16_t largest = 0;
        for (const auto* half = table_[0]; half < table_[table_.rows]; ++half) {
            largest = std::max<std::uint16_t>(largest, *half & 0x7FFF);
        }
        require(largest < 0x7C00, "an embedding is not a finite number");
        zeros_.resize(halves.columns);
    }

    int size() const { return size_; }

    // Rejects ids out of range, among some of the columns.
    void check(View<const int> ids, int first, int end) const {
        require(0 <= first && first < end, "there are too few features");
        unsigned largest = 0;
        for (int row = 0; row < ids.rows; ++row) {
            for (int at = first; at < end; ++at)
                largest = std::max<unsigned>(largest, ids[row][at]);
        }
        require(largest < unsigned(table_.rows), "an id is out of range");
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
                     [&](int row, int at) { return load_halves(embedding(ids[row]) + at); });
    }

private:
    const std::uint16_t* embedding(int id) const {
        return id < NUM_SPECIALS ? zeros_.data() : table_[id];
    }

    View<const std::uint16_t> table_;
    int size_;
    std::shared_ptr<const void> owner_;
    std::vector<std::uint16_t> zeros_;
};

}  // namespace KERNEL

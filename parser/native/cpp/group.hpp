// Sentences that go through the encoder in step.
#pragma once

#include <numeric>

#include "dense.hpp"

namespace KERNEL {

// Its rows hold every sentence's first word, then every second word, and so on. The longest
// sentence comes first, so that no row is padding.
struct Group {
    std::vector<int> lengths;
    std::vector<int> starts;  // the first row of each step, and the end
    std::vector<int> words;   // of the caller, by row

    int num_steps() const { return lengths[0]; }
    int num_rows() const { return starts.back(); }
    Span rows(int first_step, int end_step) const {
        return {starts[first_step], starts[end_step] - starts[first_step]};
    }
};

// Groups sentences of like length. A group fills the tiles of a product, and fits the caches.
inline std::vector<Group> groups_of(const std::vector<int>& lengths, int num_words) {
    constexpr int MAX_SENTENCES = 12, MAX_WORDS = 512;
    const std::vector<int> offsets = offsets_of(lengths, num_words);
    std::vector<int> order(lengths.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](int a, int b) { return lengths[a] > lengths[b]; });
    std::vector<Group> groups;
    for (auto first = order.begin(); first != order.end();) {
        const int size = std::clamp(MAX_WORDS / lengths[*first], 1, MAX_SENTENCES);
        const auto end = first + std::min<std::ptrdiff_t>(size, order.end() - first);
        Group& group = groups.emplace_back();
        for (auto each = first; each != end; ++each) group.lengths.push_back(lengths[*each]);
        for (int step = 0; step <= group.num_steps(); ++step) {
            group.starts.push_back(int(group.words.size()));
            for (auto each = first; each != end && step < lengths[*each]; ++each) {
                group.words.push_back(offsets[*each] + step);
            }
        }
        first = end;
    }
    return groups;
}

}  // namespace KERNEL

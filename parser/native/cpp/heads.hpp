// The encoder's tags: `TaggerNetwork` of `models/sequence_labelers.py`, and the likely tags.
#pragma once

#include "group.hpp"

namespace KERNEL {

constexpr int NO_TAG = -1, NUM_TAG_BITS = 23;
constexpr float TAG_MARGIN = 3;

// Scores a column's classes. `by_tag` [tags, classes] is what the tag on the chain adds.
struct Head {
    Dense layer;
    Matrix<float> by_tag;
};

// A linear-chain CRF over the first column. Each other column is predicted word by word.
class Heads {
public:
    Heads(Dense emissions, Matrix<float> transitions, std::vector<Head> others)
        : emissions_(std::move(emissions)),
          transitions_(std::move(transitions)),
          others_(std::move(others)) {
        bool fits = transitions_.rows() == num_tags() && transitions_.columns() == num_tags();
        for (const auto& [layer, by_tag] : others_) {
            fits &= layer.inputs() == inputs() && layer.outputs() == by_tag.columns();
            fits &= by_tag.rows() == num_tags();
        }
        require(fits, "the tagger's layers do not fit each other");
        for (Head& head : others_) {
            for (int tag = 0; tag < num_tags(); ++tag) bar_padding(head.by_tag, tag);
        }
    }

    int inputs() const { return emissions_.inputs(); }
    int num_tags() const { return emissions_.outputs(); }
    int num_columns() const { return int(others_.size()) + 2; }

    // Writes the group's rows of `classes`: a class for each column, then the set of likely tags.
    void run(const Group& group, const Rounded& hidden, const int* fixed, View<int> classes) const {
        const int num_rows = group.num_rows();
        Matrix<float> emissions(num_rows, num_tags());
        emissions_.apply(hidden, {0, num_rows}, emissions);
        for (int row = 0; row < num_rows; ++row) {
            bar_padding(emissions, row);
            const int given = fixed[group.words[row]];
            for (int tag = 0; given != NO_TAG && tag < num_tags(); ++tag) {
                if (tag != given) emissions[row][tag] = -INFINITE;
            }
        }
        const std::vector<int> tags = viterbi(group, emissions);
        for (int row = 0; row < num_rows; ++row) {
            classes[group.words[row]][0] = tags[row];
            classes[group.words[row]][num_columns() - 1] = likely_tags(emissions[row], tags[row]);
        }
        int column = 1;
        for (const auto& [layer, by_tag] : others_) {
            Matrix<float> logits(CHUNK, layer.outputs());
            for (int row = 0; row < num_rows; ++row) {
                if (row % CHUNK == 0) {
                    layer.apply(hidden, {row, std::min(CHUNK, num_rows - row)}, logits);
                }
                float* own = logits[row % CHUNK];
                const float* added = by_tag[tags[row]];
                const auto add = [=](int at) {
                    store(own + at, load(own + at) + load(added + at));
                    return load(own + at);
                };
                const float best = reduce(layer.outputs(), add, Max());
                classes[group.words[row]][column] = place_of(best, own, layer.outputs());
            }
            ++column;
        }
    }

private:
    static constexpr int CHUNK = 12;

    static void bar_padding(Matrix<float>& scores, int row) {
        std::fill(scores[row] + scores.columns(), scores[row + 1], -INFINITE);
    }

    // Returns the best tag of each row.
    std::vector<int> viterbi(const Group& group, Matrix<float> best) const {
        const int size = num_tags();
        Matrix<float> reached(1, size);
        for (int step = 1; step < group.num_steps(); ++step) {
            const auto [first, count] = group.rows(step, step + 1);
            for (int sentence = 0; sentence < count; ++sentence) {
                const float* before = best[group.starts[step - 1] + sentence];
                const float peak = highest(before, size);
                float* own = best[first + sentence];
                const auto term = [&](int tag, int at) {
                    return before[tag] + load(transitions_[tag] + at);
                };
                combine_rows(size, size, reached[0], term, Max());
                fill(own, size,
                     [&](int at) { return load(own + at) + (load(reached[0] + at) - peak); });
            }
        }
        std::vector<int> tags(group.num_rows());
        for (int step = group.num_steps() - 1; step >= 0; --step) {
            const auto [first, count] = group.rows(step, step + 1);
            for (int sentence = 0; sentence < count; ++sentence) {
                float* own = best[first + sentence];
                if (step + 1 < group.lengths[sentence]) {
                    const int next = tags[first + count + sentence];
                    for (int tag = 0; tag < size; ++tag) own[tag] += transitions_[tag][next];
                }
                tags[first + sentence] = argmax(own, size);
            }
        }
        return tags;
    }

    int likely_tags(const float* scores, int own) const {
        int set = 0;
        for (int tag = 0; tag < num_tags(); ++tag) {
            const bool is_likely = scores[tag] > scores[own] - TAG_MARGIN;
            set |= int(is_likely) << std::min(tag, NUM_TAG_BITS - 1);
        }
        return set;
    }

    Dense emissions_;
    Matrix<float> transitions_;
    std::vector<Head> others_;
};

}  // namespace KERNEL

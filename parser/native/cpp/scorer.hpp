// Scores states by the parser's network: `precompute` and `scorers.py` in `models/`.
#pragma once

#include <cstdint>

#include "arc_standard.hpp"
#include "network.hpp"

namespace KERNEL {

// An action scores log P(y), v(y) . phi, or their sum. Greedy search needs only the logits.
enum class Decoder : std::uint8_t { LOGITS, SOFTMAX, PERCEPTRON, GLOBAL };

// Scores the states of one sentence after another. It holds the memory for one thread's work.
class Scorer {
public:
    // `masks` has a row for each set of legal kinds: 0 for a legal action, and else -inf.
    Scorer(const Network& network, const Matrix<float>& masks, Decoder decoder, int max_states)
        : network_(network),
          masks_(masks),
          decoder_(decoder),
          vectors_(0, network.tokens.inputs()),
          token_rows_(2, network.tokens.outputs()),
          offsets_(max_states) {
        std::copy(network.specials[0], network.specials[2], token_rows_[0]);
        for (const Dense& layer : network.layers) {
            outputs_.emplace_back(max_states, layer.inputs());
            hidden_.emplace_back(max_states, layer.inputs());
        }
        outputs_.emplace_back(max_states, network.num_actions());
    }

    // Multiplies the first layer for each word of a sentence, so that a state only adds up rows.
    void start(View<const float> vectors) {
        length_ = vectors.rows;
        vectors_.reserve(length_);
        token_rows_.reserve(length_ + 2);
        Matrix<float> vector(1, network_.tokens.inputs());
        for (int word = 0; word < length_; ++word) {
            std::copy_n(vectors[word], vector.columns(), vector[0]);
            vectors_.set(word, vector[0]);
        }
        network_.tokens.apply(vectors_, {0, length_}, token_rows_, 2);
    }

    // Scores some unfinished states, whose places then count from 0.
    void score(const States& states, Span links) {
        find_distinct(states, links);
        const Span rows = {0, int(distinct_.size())};
        if (rows.count == 0) return;
        for (int row = 0; row < rows.count; ++row) first_layer(distinct_[row], outputs_[0][row]);
        for (std::size_t depth = 0; depth < hidden_.size(); ++depth) {
            for (int row = 0; row < rows.count; ++row) {
                relu(outputs_[depth][row], outputs_[depth].columns());
                hidden_[depth].set(row, outputs_[depth][row]);
            }
            network_.layers[depth].apply(hidden_[depth], rows, outputs_[depth + 1]);
        }
        for (int row = 0; row < rows.count; ++row) finish_logits(row, masks_[distinct_[row].legal]);
        if (decoder_ == Decoder::PERCEPTRON || decoder_ == Decoder::GLOBAL) {
            for (const auto& [depth, layer] : network_.structured) {
                layer.add(hidden_[depth], rows, outputs_.back());
            }
        }
    }

    // An action's score is its entry here, less the state's offset. An illegal one has -inf.
    const float* scores(int place) const {
        return rows_[place] == FORCED ? masks_[1 << SHIFT] : outputs_.back()[rows_[place]];
    }
    float offset(int place) const { return rows_[place] == FORCED ? 0 : offsets_[rows_[place]]; }

private:
    static constexpr int FORCED = -1;  // in place of a row

    // All that the network reads of a state: rows of the first layer, and the legal kinds.
    struct Features {
        std::array<const float*, 32> rows;  // the paper reads 20 words and 12 labels
        int count = 0, legal = 0;

        bool operator==(const Features& other) const {
            return legal == other.legal &&
                   std::equal(rows.begin(), rows.begin() + count, other.rows.begin());
        }
    };

    // Hypotheses that differ only far behind look alike, and are scored once. Where
    // only SHIFT is legal, its probability is known.
    void find_distinct(const States& states, Span links) {
        constexpr int MAX_COMPARED = 8;
        const bool is_normalized = decoder_ == Decoder::LOGITS || decoder_ == Decoder::SOFTMAX;
        distinct_.clear();
        rows_.clear();
        for (int link = links.first; link < links.first + links.count; ++link) {
            if (is_normalized && legal_kinds(states[link], length_) == 1 << SHIFT) {
                rows_.push_back(FORCED);
                continue;
            }
            const Features own = features(states, link);
            const auto end = distinct_.begin() + std::min(MAX_COMPARED, int(distinct_.size()));
            const auto same = std::find(distinct_.begin(), end, own);
            rows_.push_back(int((same == end ? distinct_.end() : same) - distinct_.begin()));
            if (same == end) distinct_.push_back(own);
        }
    }

    Features features(const States& states, int link) const {
        const State &state = states[link], &below = states[state.below];
        const Positions& positions = network_.positions;
        const std::ptrdiff_t width = outputs_[0].stride();
        Features found;
        found.legal = legal_kinds(state, length_);
        int num_tokens = 0, num_labels = 0;
        const auto token = [&](int position) {
            found.rows[found.count++] = token_rows_[position + 1] + num_tokens++ * width;
        };
        const auto label = [&](int id) {
            found.rows[found.count++] = network_.labels[id] + num_labels++ * width;
        };
        std::for_each_n(state.stack.begin(), positions.stack, token);
        for (int word = state.front; word < state.front + positions.buffer; ++word) {
            token(word <= length_ ? word : NO_WORD);
        }
        state.descendants.select(positions.descendants, token);
        below.descendants.select(positions.descendants, token);
        state.labels.select(positions.labels, label);
        below.labels.select(positions.labels, label);
        return found;
    }

    void first_layer(const Features& features, float* out) const {
        combine_rows(features.count, outputs_[0].stride(), out,
                     [&](int row, int at) { return load(features.rows[row] + at); });
    }

    void finish_logits(int row, const float* mask) {
        float* logits = outputs_.back()[row];
        const int size = network_.num_actions();
        if (decoder_ == Decoder::PERCEPTRON) std::fill_n(logits, size, 0.0F);
        fill(logits, size, [=](int at) { return load(logits + at) + load(mask + at); });
        const bool has_log_p = decoder_ == Decoder::SOFTMAX || decoder_ == Decoder::GLOBAL;
        offsets_[row] = has_log_p ? log_sum_exp(logits, size) : 0;
    }

    const Network& network_;
    const Matrix<float>& masks_;
    Decoder decoder_;
    int length_ = 0;
    Rounded vectors_;
    Matrix<float> token_rows_;            // position p stands in row p + 1
    std::vector<Matrix<float>> outputs_;  // of each layer
    std::vector<Rounded> hidden_;
    std::vector<float> offsets_;
    std::vector<Features> distinct_;  // by row
    std::vector<int> rows_;           // by place
};

}  // namespace KERNEL

// The transition parser: checks its arguments, and takes each sentence through the search.
#pragma once

#include "beam.hpp"
#include "derivation.hpp"

namespace KERNEL {

constexpr int MAX_BEAM_SIZE = 1024;

class Parser {
public:
    // With `reads_tags`, the rules apply to the set of tags that ends each word's vector.
    Parser(Network network, std::vector<Action> actions, Rules rules, bool reads_tags)
        : network_(std::move(network)),
          actions_(std::move(actions)),
          rules_(std::move(rules)),
          reads_tags_(reads_tags),
          masks_(1 << NUM_KINDS, int(actions_.size())),
          kinds_by_label_(rules_.labels.size()) {
        network_.check();
        require(int(actions_.size()) == network_.num_actions(),
                "the actions do not fit the softmax");
        require(int(rules_.labels.size()) == network_.labels.rows(),
                "the rules do not fit the labels");
        int kinds = 0;
        for (const auto& [kind, label, plain_label, mark] : actions_) {
            require(0 <= kind && kind < NUM_KINDS && is_label(label) && is_label(plain_label),
                    "an action is out of range");
            kinds |= 1 << kind;
            if (kind != SHIFT) kinds_by_label_[plain_label] |= 1 << kind;
        }
        require(kinds == masks_.rows() - 1, "a kind of action is missing");
        for (int legal = 0; legal < masks_.rows(); ++legal) {
            std::fill_n(masks_[legal], masks_.stride(), -INFINITE);
            for (int action = 0; action < masks_.columns(); ++action) {
                if ((legal >> actions_[action].kind & 1) != 0) masks_[legal][action] = 0;
            }
        }
    }

    // Writes the best trees of each sentence: `heads` and `labels` [words, trees], and `scores`
    // [sentences, trees], where an empty place gets -inf. `given` has a row for each word, or none.
    void search(View<const float> vectors, const std::vector<int>& lengths, Decoder decoder,
                int beam_size, double margin, View<const int> given, View<int> heads,
                View<int> labels, View<float> scores) const {
        require(0 < beam_size && beam_size <= MAX_BEAM_SIZE && margin >= 0, "the beam is invalid");
        require(given.rows == 0 || (given.rows == vectors.rows && given.columns == 5),
                "the given arcs do not fit the words");
        const std::vector<int> offsets = checked_offsets(vectors, lengths);
        Scorer scorer(network_, masks_, decoder, beam_size);
        Search search(actions_, scorer, beam_size, margin);
        Costs costs{rules_, kinds_by_label_, {}, {}};
        for (int sentence = 0; sentence < int(lengths.size()); ++sentence) {
            const int first = offsets[sentence], length = lengths[sentence];
            scorer.start({vectors[first], length, vectors.columns});
            read_costs(vectors, given, {first, length}, costs);
            search.run(length, costs);
            std::fill_n(scores[sentence], scores.columns, -INFINITE);
            for (int place = 0; place < std::min(search.size(), scores.columns); ++place) {
                scores[sentence][place] = float(search.score(place));
                search.each_arc(place, [&](const Arc& arc) {
                    heads[first + arc.dependent - 1][place] = arc.head;
                    labels[first + arc.dependent - 1][place] = arc.label;
                });
            }
        }
    }

    // Writes the fields of `Steps` in `pipeline/engine.py`: three in `scores` and three in `words`,
    // each with a column for every step. `arcs` has a row of heads and a row of labels.
    void steps(View<const float> vectors, const std::vector<int>& lengths, Decoder decoder,
               View<const int> arcs, View<float> scores, View<int> words) const {
        constexpr int CHUNK = 24;
        require(arcs.rows == 2 && arcs.columns == vectors.rows, "the arcs do not fit the words");
        const std::vector<int> offsets = checked_offsets(vectors, lengths);
        Scorer scorer(network_, masks_, decoder, CHUNK);
        for (int sentence = 0; sentence < int(lengths.size()); ++sentence) {
            const int first = offsets[sentence], length = lengths[sentence];
            const auto [states, taken] = derive(actions_, arcs[0] + first, arcs[1] + first, length);
            scorer.start({vectors[first], length, vectors.columns});
            for (int link = 0; link < 2 * length; ++link) {
                const int row = link % CHUNK, column = 2 * first + link;
                if (row == 0) scorer.score(states, {link, std::min(CHUNK, 2 * length - link)});
                const auto [by_kind, by_label] = margins(actions_, scorer.scores(row), taken[link]);
                scores[0][column] = scorer.scores(row)[taken[link]] - scorer.offset(row);
                scores[1][column] = by_kind;
                scores[2][column] = by_label;
                words[0][column] = states[link].second();
                words[1][column] = states[link].top();
                words[2][column] = states[link + 1].arc.dependent;
            }
        }
    }

private:
    bool is_label(int id) const { return 0 <= id && id < int(rules_.labels.size()); }

    std::vector<int> checked_offsets(View<const float> vectors,
                                     const std::vector<int>& lengths) const {
        require(vectors.columns == network_.tokens.inputs() + 1, "the vectors have the wrong size");
        return offsets_of(lengths, vectors.rows);
    }

    void read_costs(View<const float> vectors, View<const int> given, Span words,
                    Costs& costs) const {
        // NO_WORD and ROOT come before the words, and the end after them.
        costs.tags.assign(words.count + 3, ANY_TAG);
        costs.given.assign(given.rows > 0 ? words.count + 3 : 0, FREE);
        for (int word = 0; word < words.count; ++word) {
            if (reads_tags_) {
                const float tags = vectors[words.first + word][vectors.columns - 1];
                require(0 <= tags && tags <= float(1 << 24), "a set of tags is out of range");
                costs.tags[word + 2] = int(tags);
            }
            if (given.rows > 0) {
                const int* row = given[words.first + word];
                require(is_label(row[1]), "a given label is out of range");
                costs.given[word + 2] = {row[0], row[1], row[2], row[3], row[4]};
            }
        }
    }

    Network network_;
    std::vector<Action> actions_;
    Rules rules_;
    bool reads_tags_;
    Matrix<float> masks_;
    std::vector<int> kinds_by_label_;
};

}  // namespace KERNEL

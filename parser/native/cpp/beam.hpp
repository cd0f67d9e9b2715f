// The beam search of `search/beam.py`, for one sentence.
#pragma once

#include <climits>

#include "costs.hpp"
#include "scorer.hpp"

namespace KERNEL {

struct Candidate {
    double score;
    int parent, action;
};

// The best of one step's cheapest candidates, in order. Of equal ones, the earlier wins.
class Beam {
public:
    Beam(int size, double margin) : size_(size), margin_(margin) {}

    void clear() {
        kept_.clear();
        cheapest_ = INT_MAX;
    }

    // Returns the score that a candidate must beat. Once one is free, no cost can help the others.
    double bar() const { return cheapest_ == 0 ? bar_ : -double(INFINITE); }

    void offer(const Candidate& candidate, int cost) {
        if (cost < cheapest_) {
            kept_.clear();
            cheapest_ = cost;
        } else if (cost > cheapest_ || candidate.score <= bar_) {
            return;
        }
        const auto is_better = [](const auto& a, const auto& b) { return a.score > b.score; };
        kept_.insert(std::upper_bound(kept_.begin(), kept_.end(), candidate, is_better), candidate);
        bar_ = kept_[0].score - margin_;
        while (kept_.size() > size_ || kept_.back().score < bar_) kept_.pop_back();
        if (kept_.size() == size_) bar_ = kept_.back().score;
    }

    const std::vector<Candidate>& kept() const { return kept_; }

private:
    std::size_t size_;
    double margin_, bar_ = 0;
    int cheapest_ = INT_MAX;
    std::vector<Candidate> kept_;
};

class Search {
public:
    // A hypothesis that falls more than `margin` behind the best is dropped.
    Search(const std::vector<Action>& actions, Scorer& scorer, int beam_size, double margin)
        : actions_(actions), scorer_(scorer), beam_(beam_size, margin) {}

    // Searches the sentence that the scorer has started. All derivations take the same steps.
    void run(int length, const Costs& costs) {
        states_.assign(1, State{});
        scores_.assign(1, 0);
        for (int done = 0; done < 2 * length; ++done) {
            scorer_.score(states_, {link(0), size()});
            beam_.clear();
            for (int place = 0; place < size(); ++place) expand(place, costs);
            require(!beam_.kept().empty(), "the scores are not finite numbers");
            scores_.clear();
            for (const auto& [score, parent, action] : beam_.kept()) {
                states_.push_back(step(states_, parent, actions_[action]));
                scores_.push_back(score);
            }
        }
    }

    // These describe the last beam, whose places are best first.
    int size() const { return int(scores_.size()); }
    double score(int place) const { return scores_[place]; }

    template <class Visit>
    void each_arc(int place, Visit visit) const {
        for (int at = link(place); at != 0; at = states_[at].parent) {
            if (states_[at].arc.dependent != NO_WORD) visit(states_[at].arc);
        }
    }

private:
    int link(int place) const { return int(states_.size()) - size() + place; }

    // The best action goes first. It raises the bar, so that few others need their cost.
    void expand(int place, const Costs& costs) {
        const float* scores = scorer_.scores(place);
        const double base = scores_[place] - scorer_.offset(place);
        const int parent = link(place), count = int(actions_.size()), best = argmax(scores, count);
        const auto passes = [&](int action) { return base + scores[action] > beam_.bar(); };
        const auto offer = [&](int action) {
            const int cost = costs.of(states_[parent], actions_[action]);
            beam_.offer({base + scores[action], parent, action}, cost);
        };
        if (passes(best)) offer(best);
        for (int first = 0; first < count && passes(best); first += BLOCK) {
            if (base + highest(scores + first, BLOCK) <= beam_.bar()) continue;
            for (int action = first; action < std::min(first + BLOCK, count); ++action) {
                if (action != best && passes(action)) offer(action);
            }
        }
    }

    const std::vector<Action>& actions_;
    Scorer& scorer_;
    Beam beam_;
    States states_;  // every hypothesis that was in a beam
    std::vector<double> scores_;
};

}  // namespace KERNEL

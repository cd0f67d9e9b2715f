// Follows the one derivation of a given tree, and measures how narrowly each step won.
#pragma once

#include "scorer.hpp"

namespace KERNEL {

struct Derivation {
    States states{1};  // before each step, and after the last
    std::vector<int> actions;
};

// `heads` and `labels` are those of a projective tree with one root.
inline Derivation derive(const std::vector<Action>& actions, const int* heads, const int* labels,
                         int length) {
    std::vector<int> waiting_children(length + 1);
    for (int word = 0; word < length; ++word) {
        require(ROOT <= heads[word] && heads[word] <= length, "a head is out of range");
        ++waiting_children[heads[word]];
    }
    Derivation derivation;
    for (int link = 0; link < 2 * length; ++link) {
        const State& state = derivation.states[link];
        const int legal = legal_kinds(state, length);
        const auto is_due = [&](int kind) {
            return (legal >> kind & 1) != 0 && waiting_children[state.dependent(kind)] == 0 &&
                   heads[state.dependent(kind) - 1] == state.head(kind);
        };
        int kind = ROOT_ARC, label = NO_LABEL;
        while (kind != SHIFT && !is_due(kind)) --kind;
        require((legal >> kind & 1) != 0, "the arcs are no projective tree");
        if (kind != SHIFT) {
            label = labels[state.dependent(kind) - 1];
            --waiting_children[state.head(kind)];
        }
        const auto action = std::find_if(actions.begin(), actions.end(), [=](const Action& other) {
            return other.kind == kind && other.label == label;
        });
        require(action != actions.end(), "the model has no action for an arc");
        derivation.actions.push_back(int(action - actions.begin()));
        derivation.states.push_back(step(derivation.states, link, *action));
    }
    return derivation;
}

// Returns an action's lead over the best of another kind, and over the best other of its own.
inline std::array<float, 2> margins(const std::vector<Action>& actions, const float* scores,
                                    int own) {
    std::array<float, 2> leads = {INFINITE, INFINITE};
    for (int other = 0; other < int(actions.size()); ++other) {
        float& lead = leads[int(actions[other].kind == actions[own].kind)];
        if (other != own) lead = std::min(lead, scores[own] - scores[other]);
    }
    return leads;
}

}  // namespace KERNEL

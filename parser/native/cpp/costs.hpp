// What an action costs by the tree rules and the given arcs: `rule_costs.py` and `kept_arcs.py`
// in `jax_engine/`.
#pragma once

#include <algorithm>

#include "arc_standard.hpp"
#include "arrays.hpp"

namespace KERNEL {

constexpr int HEAD_COST = 4, LABEL_COST = 2, RULE_COST = 1, ANY_TAG = -1;

// The rules for one label, as `RuleTables` has them.
struct LabelRules {
    int childless_tags, parent_tags, rivals;
};

struct Rules {
    int head_tags;
    std::vector<LabelRules> labels;
};

// What the given arcs say about one word, as in `features/given_arcs.py`.
struct Given {
    int head, label, first_child, last_child, reach;
};
constexpr int BEYOND = 1 << 30;
constexpr Given FREE = {NO_WORD, NO_LABEL, BEYOND, NO_WORD, BEYOND};

// The costs in one sentence. Position p stands at p + 1 in `tags` and `given`.
struct Costs {
    const Rules& rules;
    const std::vector<int>& kinds_by_label;  // a bit for each kind of action that has the label
    std::vector<int> tags;                   // the set that each position may have
    std::vector<Given> given;                // or empty

    int of(const State& state, const Action& action) const {
        if (given.empty()) return RULE_COST * int(breaks_rule(state, action));
        const Given& dependent = at(state.dependent(action.kind));
        const int for_head = HEAD_COST * int(loses_head(state, action.kind));
        if (dependent.label == NO_LABEL) return for_head + RULE_COST * breaks_rule(state, action);
        // Where the model has no such action, avoiding the label would only put the arc off.
        const bool exists = (kinds_by_label[dependent.label] >> action.kind & 1) != 0;
        const bool differs = action.kind != SHIFT && dependent.label != action.plain_label;
        return for_head + LABEL_COST * int(differs && (exists || dependent.head == NO_WORD));
    }

private:
    const Given& at(int position) const { return given[position + 1]; }

    bool breaks_rule(const State& state, const Action& action) const {
        if (action.kind == SHIFT) return false;
        const bool is_left = action.kind == LEFT_ARC;
        const int siblings = is_left ? state.marks : state.second_marks;
        const int children = is_left ? state.second_marks : state.marks;
        const LabelRules& own = rules.labels[action.label];
        const int fitting = children == 0 ? own.childless_tags : own.parent_tags;
        return (fitting & tags[state.dependent(action.kind) + 1]) == 0 ||
               (rules.head_tags & tags[state.head(action.kind) + 1]) == 0 ||
               (siblings & own.rivals) != 0;
    }

    // Whether some given arc can no longer be made after an action of this kind.
    bool loses_head(const State& state, int kind) const {
        const Given &top = at(state.top()), &second = at(state.second());
        const bool top_waits = top.first_child <= state.second();
        const bool second_waits = second.first_child <= state.stack[2];
        const int wanted = at(state.dependent(kind)).head;
        const bool contradicts = wanted != NO_WORD && wanted != state.head(kind);
        switch (kind) {
            case SHIFT:
                return top_waits || blocks_front(state);
            case LEFT_ARC:
                return contradicts || second_waits || second.last_child >= state.top();
            case RIGHT_ARC:
                return contradicts || top_waits || second_waits || top.last_child >= state.front;
            default:
                return contradicts;
        }
    }

    // Whether the front must reach past a stack item whose given head is on its left.
    bool blocks_front(const State& state) const {
        return std::any_of(state.stack.begin(), state.stack.end(), [&](int item) {
            return at(state.front).reach < item && at(item).head != NO_WORD && at(item).head < item;
        });
    }
};

}  // namespace KERNEL

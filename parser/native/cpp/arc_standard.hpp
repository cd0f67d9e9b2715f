// The arc-standard system: `transitions/arc_standard.py`.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace KERNEL {

constexpr int NO_WORD = -1, ROOT = 0, NO_LABEL = 0;

enum Kind : std::uint8_t { SHIFT, LEFT_ARC, RIGHT_ARC, ROOT_ARC, NUM_KINDS };

struct Action {
    int kind, label;
    int plain_label;  // without the mark of a lifted arc
    int mark;         // the bits that the child sets in its head, for the tree rules
};

// The six descendants of an item that the network reads: their positions, or their labels.
struct Descendants {
    enum Field : std::uint8_t {
        LEFT,
        SECOND_LEFT,
        LEFT_OF_LEFT,
        RIGHT,
        SECOND_RIGHT,
        RIGHT_OF_RIGHT
    };
    std::array<int, 6> fields;

    static Descendants filled(int value) { return {{value, value, value, value, value, value}}; }

    // `side` is LEFT or RIGHT.
    void add(Field side, int child, const Descendants& of_child) {
        fields[side + 1] = fields[side];
        fields[side + 2] = of_child.fields[side];
        fields[side] = child;
    }

    // Gives `visit` the `count` most important ones, in the order of the fields.
    template <class Visit>
    void select(int count, Visit visit) const {
        for (int at = 0; at < (count + 1) / 2; ++at) visit(fields[LEFT + at]);
        for (int at = 0; at < count / 2; ++at) visit(fields[RIGHT + at]);
    }
};

struct Arc {
    int head = NO_WORD, dependent = NO_WORD, label = NO_LABEL;
};

// A link is a place in the table of all states so far.
struct State {
    std::array<int, 4> stack = {ROOT, NO_WORD, NO_WORD, NO_WORD};  // from the top
    Descendants descendants = Descendants::filled(NO_WORD);        // of the top
    Descendants labels = Descendants::filled(NO_LABEL);
    int marks = 0, second_marks = 0;  // of the top two items' children
    int below = 0;                    // links to the state whose top is the second item
    int front = 1;
    int parent = 0;  // links to the state before this one
    Arc arc;         // that the step from there made

    int top() const { return stack[0]; }
    int second() const { return stack[1]; }
    int dependent(int kind) const { return kind == LEFT_ARC ? second() : top(); }
    int head(int kind) const { return kind == LEFT_ARC ? top() : second(); }
};

using States = std::vector<State>;

// Returns a bit for each legal kind. Every unfinished state has one.
inline int legal_kinds(const State& state, int length) {
    const bool can_shift = state.front <= length, has_two_words = state.second() > ROOT;
    const bool can_left = has_two_words && state.descendants.fields[Descendants::RIGHT] == NO_WORD;
    const bool can_root = state.second() == ROOT && !can_shift;
    return int(can_shift) << SHIFT | int(can_left) << LEFT_ARC | int(has_two_words) << RIGHT_ARC |
           int(can_root) << ROOT_ARC;
}

inline State step(const States& states, int link, const Action& action) {
    const State &state = states[link], &below = states[state.below];
    State next;
    if (action.kind == SHIFT) {
        next.stack = {state.front, state.stack[0], state.stack[1], state.stack[2]};
        next.second_marks = state.marks;
        next.below = link;
    } else {
        const bool is_left = action.kind == LEFT_ARC;
        const State &head = is_left ? state : below, &child = is_left ? below : state;
        const auto side = is_left ? Descendants::LEFT : Descendants::RIGHT;
        next = below;
        next.stack[0] = head.top();
        next.descendants = head.descendants;
        next.descendants.add(side, child.top(), child.descendants);
        next.labels = head.labels;
        next.labels.add(side, action.label, child.labels);
        next.marks = head.marks | action.mark;
        next.arc = {head.top(), child.top(), action.label};
    }
    next.front = state.front + int(action.kind == SHIFT);
    next.parent = link;
    return next;
}

}  // namespace KERNEL

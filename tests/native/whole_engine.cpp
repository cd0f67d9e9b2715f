// Runs every part of the engine on a random model, and prints a checksum of each result. It needs
// no Python, so that `test_emulated.py` can run it for a processor that the machine lacks.

#include <cstdio>
#include <cstring>

#include "encoder.hpp"
#include "parser.hpp"
#include "tokenizer.hpp"

namespace {

using namespace KERNEL;

int below(int limit) {
    static std::uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return int((state >> 33) % limit);
}

template <class T>
struct Table {
    int rows, columns;
    std::vector<T> values = std::vector<T>(std::size_t(rows) * columns);

    operator View<const T>() const { return {values.data(), rows, columns}; }
    operator View<T>() { return {values.data(), rows, columns}; }

    void print(const char* name) const {
        std::uint32_t checksum = 0, bits = 0;
        for (const T& value : values) {
            std::memcpy(&bits, &value, sizeof bits);
            checksum = checksum * 31 + bits;
        }
        std::printf("%s %08x\n", name, checksum);
    }
};

Table<float> floats(int rows, int columns) {
    Table<float> table{rows, columns};
    for (float& value : table.values) value = float(below(2001) - 1000) / 2048;
    return table;
}

Matrix<float> matrix(int rows, int columns) { return Matrix<float>(floats(rows, columns)); }

Dense dense(int inputs, int outputs) {
    const Table<float> kernel = floats(inputs, outputs);
    return {kernel, floats(1, outputs).values, inputs < 40};
}

Embedding embedding(int size) {
    const auto table = std::make_shared<Table<std::uint16_t>>(Table<std::uint16_t>{50, size});
    for (auto& half : table->values) half = below(0x4000);  // subnormal numbers too
    for (auto& half : table->values) half |= below(2) << 15;
    return {std::as_const(*table), size, table};
}

}  // namespace

int main() {
    const std::vector<int> lengths = {1, 2, 3, 4, 5, 6, 7, 7, 7, 7, 7, 7, 7, 9, 20, 53};
    const int words = std::accumulate(lengths.begin(), lengths.end(), 0);
    Table<int> features{words, 4}, zeros{words, 1}, free{words, 1, std::vector<int>(words, NO_TAG)};
    for (int& id : features.values) id = below(50);

    // Braces fix the order in which arguments draw their random numbers.
    const Tokenizer tokenizer{embedding(16), {dense(16, 80), dense(240, 80), dense(80, 5)}, {2}};
    Table<float> logits{words, 5};
    tokenizer.run(std::as_const(features), std::as_const(zeros), logits);
    logits.print("boundaries");

    const auto lstm = [](int inputs) { return Lstm{dense(inputs, 192), dense(48, 192)}; };
    const Encoder encoder{embedding(32),
                          WordVectors{embedding(16), dense(16, 32)},
                          {{lstm(32), lstm(32)}, {lstm(96), lstm(96)}},
                          Heads{dense(96, 17), matrix(17, 17), {{dense(96, 99), matrix(17, 99)}}},
                          dense(96, 40)};
    Table<int> classes{words, encoder.num_columns()};
    Table<float> vectors{words, encoder.outputs()};
    encoder.run(std::as_const(features), lengths, std::as_const(free), classes, vectors);
    classes.print("classes");
    vectors.print("vectors");

    std::vector<Action> actions = {{SHIFT, 0, 0, 0}, {ROOT_ARC, 1, 1, 1}};
    for (int n = 0; n < 34; ++n) actions.push_back({LEFT_ARC + n % 2, 1 + n / 2, 1 + n / 2, 1});
    const Network network{{3, 1, 2, 2},       dense(40, 8 * 32), matrix(2, 8 * 32),
                          matrix(18, 4 * 32), {dense(32, 36)},   {{0, dense(32, 36)}}};
    const Parser parser{network, actions, {ANY_TAG, {18, {ANY_TAG, 0x55555, 0}}}, true};
    Table<int> heads{words, 7}, labels{words, 7};
    Table<float> scores{int(lengths.size()), 7};
    parser.search(std::as_const(vectors), lengths, Decoder::GLOBAL, 7, 9, {}, heads, labels,
                  scores);
    heads.print("heads");
    labels.print("labels");
    scores.print("scores");
}

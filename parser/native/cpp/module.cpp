// The engine as a Python module, which has the name of its kernel. `native/networks.py` uses it.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "encoder.hpp"
#include "numpy.hpp"
#include "parser.hpp"
#include "processor.hpp"
#include "tokenizer.hpp"

namespace KERNEL {
namespace {

auto multiply(const Dense& layer, const Array<float>& array) {
    const Matrix<float> inputs(view(array));
    require(inputs.columns() == layer.inputs(), "the inputs do not fit the layer");
    Rounded rounded(inputs.rows(), inputs.columns());
    for (int row = 0; row < inputs.rows(); ++row) rounded.set(row, inputs[row]);
    Matrix<float> outputs(inputs.rows(), layer.outputs());
    layer.apply(rounded, {0, inputs.rows()}, outputs);
    Result<float> result(outputs.rows(), outputs.columns());
    for (int row = 0; row < outputs.rows(); ++row) {
        std::copy_n(outputs[row], outputs.columns(), result.view()[row]);
    }
    return result.release();
}

auto boundaries(const Tokenizer& tokenizer, const Array<int>& features,
                const Array<int, 1>& segments) {
    Result<float> logits(view(features).rows, tokenizer.num_classes());
    without_lock([&] { tokenizer.run(view(features), view(segments), logits.view()); });
    return logits.release();
}

auto tag(const Encoder& encoder, const Array<int>& features, const Array<int, 1>& lengths,
         const Array<int, 1>& fixed) {
    Result<int> classes(view(features).rows, encoder.num_columns());
    Result<float> vectors(view(features).rows, encoder.outputs());
    without_lock([&] {
        encoder.run(view(features), copied(lengths), view(fixed), classes.view(), vectors.view());
    });
    return nb::make_tuple(classes.release(), vectors.release());
}

auto search(const Parser& parser, const Array<float>& vectors, const Array<int, 1>& lengths,
            Decoder decoder, int beam_size, double margin, const Array<int>& given, int num_trees) {
    require(0 < num_trees && num_trees <= MAX_BEAM_SIZE, "the number of trees is invalid");
    Result<int> heads(view(vectors).rows, num_trees), labels(view(vectors).rows, num_trees);
    Result<float> scores(view(lengths).rows, num_trees);
    without_lock([&] {
        parser.search(view(vectors), copied(lengths), decoder, beam_size, margin, view(given),
                      heads.view(), labels.view(), scores.view());
    });
    return nb::make_tuple(heads.release(), labels.release(), scores.release());
}

auto steps(const Parser& parser, const Array<float>& vectors, const Array<int, 1>& lengths,
           Decoder decoder, const Array<int>& arcs) {
    Result<float> scores(3, 2 * view(vectors).rows);
    Result<int> words(3, 2 * view(vectors).rows);
    without_lock([&] {
        parser.steps(view(vectors), copied(lengths), decoder, view(arcs), scores.view(),
                     words.view());
    });
    return nb::make_tuple(scores.release(), words.release());
}

// Defines a class whose constructor takes the arguments of `make`.
template <class T, class... Arguments>
nb::class_<T> define(nb::module_& module, const char* name, T (*make)(Arguments...)) {
    return nb::class_<T>(module, name).def("__init__", [make](T* self, Arguments... arguments) {
        new (self) T(make(std::forward<Arguments>(arguments)...));
    });
}

// Defines a class whose constructor takes its fields.
template <class T, class... Fields>
void define_record(nb::module_& module, const char* name) {
    nb::class_<T>(module, name).def(nb::init<Fields...>());
}

Dense make_dense(const Array<float>& kernel, const Array<float, 1>& bias, bool is_fine) {
    return {view(kernel), copied(bias), is_fine};
}

Embedding make_embedding(const Array<std::uint16_t>& halves, int size) {
    return {view(halves), size, std::make_shared<Array<std::uint16_t>>(halves)};
}

Matrix<float> make_matrix(const Array<float>& values) { return Matrix<float>(view(values)); }

}  // namespace
}  // namespace KERNEL

NB_MODULE(KERNEL, module) {
    using namespace KERNEL;
    using std::vector;
    nb::set_leak_warnings(false);  // a model may well outlive the interpreter's last collection
    module.attr("BLOCK") = BLOCK;
    module.def("usable_kernels", usable_kernels);
    nb::enum_<Decoder>(module, "Decoder")
        .value("LOGITS", Decoder::LOGITS)
        .value("SOFTMAX", Decoder::SOFTMAX)
        .value("PERCEPTRON", Decoder::PERCEPTRON)
        .value("GLOBAL", Decoder::GLOBAL);
    define(module, "Matrix", make_matrix);
    define(module, "Embedding", make_embedding);
    define(module, "Dense", make_dense).def("__call__", multiply);
    define_record<Lstm, Dense, Dense>(module, "Lstm");
    define_record<WordVectors, Embedding, Dense>(module, "WordVectors");
    define_record<Head, Dense, Matrix<float>>(module, "Head");
    define_record<Heads, Dense, Matrix<float>, vector<Head>>(module, "Heads");
    define_record<Action, int, int, int, int>(module, "Action");
    define_record<LabelRules, int, int, int>(module, "LabelRules");
    define_record<Rules, int, vector<LabelRules>>(module, "Rules");
    define_record<Positions, int, int, int, int>(module, "Positions");
    define_record<Network, Positions, Dense, Matrix<float>, Matrix<float>, vector<Dense>,
                  vector<PhiPart>>(module, "Network");
    nb::class_<Tokenizer>(module, "Tokenizer")
        .def(nb::init<Embedding, vector<Dense>, vector<int>>())
        .def("__call__", boundaries);
    nb::class_<Encoder>(module, "Encoder")
        .def(nb::init<Embedding, std::optional<WordVectors>, vector<Encoder::BiLstm>, Heads,
                      Dense>())
        .def("__call__", tag);
    nb::class_<Parser>(module, "Parser")
        .def(nb::init<Network, vector<Action>, Rules, bool>())
        .def("search", search)
        .def("steps", steps);
}

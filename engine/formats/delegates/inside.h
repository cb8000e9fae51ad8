#pragma once

#include "engine/formats/pte/call.h"
#include "engine/graph/program.h"

namespace passlens::delegates {

/// The graph that a backend compiled into a delegate. A call has a target like "xnnpack.XNNConv2d".
struct Inside {
    Program program; ///< without a source
    std::vector<std::string> operators; ///< in order, by the backend's own names
    std::vector<NodeId> calls; ///< in order
    std::vector<pte::Weight> weights;

    /// Equal for equal operators, options, types and edges, whatever the values of the weights.
    std::string fingerprint() const;
};

/// "7 operators: 3 XNNConv2d, 2 XNNSigmoid, 2 XNNStaticTranspose"
std::string summaryOf(const Inside& inside);

/// Opens the delegates of one program, each once, and bounds the work for all of them together. Any thread may use it.
class Opener {
public:
    struct Opened {
        std::unique_ptr<const Inside> inside;
        std::string problem; ///< why there is none
    };

    explicit Opener(std::uint64_t fileSize);
    ~Opener();

    const Opened& open(const std::string& backend, const Bytes& code);
    /// How many bytes open() reads, which for some backends includes the weights. Nothing for a closed backend.
    static std::optional<std::uint64_t> bytesToRead(const std::string& backend, const Bytes& code);

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace passlens::delegates

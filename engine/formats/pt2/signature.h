#pragma once

#include "engine/formats/pt2/source.h"

namespace passlens::pt2 {

struct Weight {
    std::string node;
    Node::Input input;
    std::string attribute;
};

/// The inputs that the model holds itself.
std::vector<Weight> weights(json::Value signature);

/// By position, the names of the inputs that are constants, which only the signature has. Empty for other inputs.
std::vector<std::string> constantNames(json::Value signature);

/// For Source::interface: the containers of the inputs and outputs, and the buffers that outputs are written to.
std::map<std::string, std::string> interfaceOf(json::Value module);

/// The signatures of the program and of its preserved modules name nodes. For each such node that is gone, this
/// gives the place in the document and the JSON to put there: its replacement's name, or None.
std::vector<std::pair<json::Value, json::Text>> signatureEdits(const Program& program, const Source& source);

} // namespace passlens::pt2

#include "engine/checks/rule.h"

#include <algorithm>

namespace passlens {

std::vector<Finding> findNoTypes(const Inspection& inspection)
{
    const auto hasType = [&](NodeId id) { return inspection.program.node(id).value->kind != Value::Kind::None; };
    if (inspection.program.source->holdsInstructions || inspection.order.size() <= 1
        || std::ranges::any_of(inspection.order, hasType))
        return {};
    return {{.node = inspection.order.front(),
             .message = "This form of printed graph has no types, so shapes and dtypes were not checked.",
             .remedy = "Check the .pt2, or the text of print(program)."}};
}

} // namespace passlens

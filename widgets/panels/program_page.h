#pragma once

#include "engine/formats/pte/pte.h"
#include "widgets/panels/page_writer.h"

namespace passlens {

// The parts of the inspector's page that only a built program has.

/// The memory and delegates of the method in view, and the other methods.
void describeProgram(PageWriter& page, const pte::Source& source);
/// Its size and its compile specs.
void describeDelegate(PageWriter& page, const pte::Delegate& delegate);

} // namespace passlens

#pragma once

#include <QIcon>

namespace passlens {

enum class Icon { Open, Save, First, PreviousPass, Previous, Next, NextPass, Last, Search, Close, Undo, Redo, Logo };

/// Line icons that are drawn when needed, so they are sharp at any scale and follow the theme.
QIcon icon(Icon which);

} // namespace passlens

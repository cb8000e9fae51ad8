#pragma once

class QMainWindow;

namespace passlens {

/// Lists the shortcuts of the window's menus, and what the mouse and keys do in the graph.
void showShortcuts(QMainWindow& window);

} // namespace passlens

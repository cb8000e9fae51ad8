#pragma once

namespace passlens {

class MainWindow;

/// Gives the window its menus, its toolbar and the graph's context menu. Its docks must be there already.
void addMenus(MainWindow& window);

} // namespace passlens

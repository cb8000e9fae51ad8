#pragma once

namespace passlens {

class MainWindow;

/// Puts the panels into docks around the graph. Some show only while they have something to say.
void addDocks(MainWindow& window);

} // namespace passlens

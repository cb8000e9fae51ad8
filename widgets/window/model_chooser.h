#pragma once

class QToolBar;

namespace passlens {

class Document;

/// Adds a box that appears for a file with several models, methods or recorded tracks, and opens the chosen one.
void addModelChooser(QToolBar& toolBar, Document& document);

} // namespace passlens

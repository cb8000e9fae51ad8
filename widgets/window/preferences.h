#pragma once

#include "widgets/core/theme.h"

#include <QStringList>

class QMainWindow;

/// What the program remembers between runs. The keys are listed in docs/window.md, and later versions must read them.
namespace passlens::preferences {

/// The newest first.
QStringList recentFiles();
void addRecentFile(const QString& path);

Theme::Mode themeMode();
void setThemeMode(Theme::Mode mode);
/// "system", "light" or "dark".
std::optional<Theme::Mode> themeModeNamed(const QString& name);

bool isFirstRun();
void saveLayout(const QMainWindow& window);
void restoreLayout(QMainWindow& window);

} // namespace passlens::preferences

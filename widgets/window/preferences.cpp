#include "widgets/window/preferences.h"

#include <QMainWindow>
#include <QSettings>

namespace passlens::preferences {
namespace {

constexpr int mostRecentFiles = 8;
constexpr const char* themeNames[] = {"system", "light", "dark"};

QSettings store()
{
    return {QSettings::IniFormat, QSettings::UserScope, "passlens", "passlens"};
}

} // namespace

QStringList recentFiles()
{
    return store().value("recentFiles").toStringList();
}

void addRecentFile(const QString& path)
{
    QStringList files = recentFiles();
    files.removeAll(path);
    files.prepend(path);
    store().setValue("recentFiles", files.mid(0, mostRecentFiles));
}

Theme::Mode themeMode()
{
    return themeModeNamed(store().value("theme").toString()).value_or(Theme::Mode::System);
}

void setThemeMode(Theme::Mode mode)
{
    store().setValue("theme", themeNames[indexOf(mode)]);
}

std::optional<Theme::Mode> themeModeNamed(const QString& name)
{
    const auto* found = std::ranges::find_if(themeNames, [&](const char* each) { return name == each; });
    return found == std::end(themeNames) ? std::nullopt : std::optional(static_cast<Theme::Mode>(found - themeNames));
}

bool isFirstRun()
{
    return !store().contains("window/geometry");
}

void saveLayout(const QMainWindow& window)
{
    QSettings settings = store();
    settings.setValue("window/geometry", window.saveGeometry());
    settings.setValue("window/docks", window.saveState());
}

void restoreLayout(QMainWindow& window)
{
    const QSettings settings = store();
    window.restoreGeometry(settings.value("window/geometry").toByteArray());
    window.restoreState(settings.value("window/docks").toByteArray());
}

} // namespace passlens::preferences

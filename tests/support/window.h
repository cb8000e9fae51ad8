#pragma once

#include "tests/support/models.h"
#include "widgets/graph/graph_panes.h"
#include "widgets/window/main_window.h"

#include <QtTest/qtest_gui.h>
#include <QtTest/qtest_widgets.h>

namespace passlens::test {

/// A real window with settings of its own, and ways to use it as a person does. Each waits until it has settled.
class Window {
public:
    /// Without a model, it shows the start screen.
    explicit Window(const std::filesystem::path& model = {},
                    const std::vector<std::string>& passes = {"replace-arange-args"});

    /// Forgets what earlier windows have stored.
    static void resetPreferences();

    /// The widget with that accessible name. Throws if there is none.
    template <typename T = QWidget>
    T& find(const QString& name)
    {
        return dynamic_cast<T&>(findWidget(name));
    }
    Session& session() { return main.session(); }
    const Scene& scene() { return *session().scene(); }
    NodeId node(std::string_view name) { return nodeNamed(session().timeline().everything, name); }
    std::string selectedName();
    /// Where a node's title is in a pane.
    QPoint positionOf(std::string_view name, Side side = Side::After);

    void settle();
    /// Keys go to whatever has the focus.
    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
    void type(const QString& text);
    void clickNode(std::string_view name, Side side = Side::After);
    /// Clicks the visible button whose text starts so.
    void clickButton(const QString& text);
    /// Clicks the first row with that text, at `x` from its left.
    void clickRow(const QString& view, const QString& text, int x = 40);
    void clickTab(const QString& title);
    /// These two are for a page of rich text. The click goes to the first place that has the text.
    std::string textOf(const QString& page);
    void clickText(const QString& page, const QString& text);
    /// Types a path into the file dialog that is open, and confirms it.
    void answerDialog(const std::filesystem::path& path);
    void drop(const std::filesystem::path& path);

    Document document;
    MainWindow main{document};

private:
    QWidget& findWidget(const QString& name);
    void activate();
};

} // namespace passlens::test

#include "widgets/window/shortcuts_dialog.h"

#include <QBoxLayout>
#include <QDialog>
#include <QDialogButtonBox>
#include <QMainWindow>
#include <QMenuBar>
#include <QTextBrowser>

namespace passlens {

void showShortcuts(QMainWindow& window)
{
    QString html = "<table cellpadding='3' width='100%'>";
    const auto heading = [&](const QString& text) { html += "<tr><td colspan='2'><br><b>" + text + "</b></td></tr>"; };
    const auto row = [&](const QString& what, const QString& how) {
        html += "<tr><td>" + what.toHtmlEscaped() + "</td><td>" + how.toHtmlEscaped() + "</td></tr>";
    };

    heading(QObject::tr("In the graph"));
    row(QObject::tr("Pan"), QObject::tr("Drag, wheel, Page Up, Page Down"));
    row(QObject::tr("Zoom"), QObject::tr("Ctrl+wheel, pinch"));
    row(QObject::tr("Select the previous or next node"), QObject::tr("Up, Down"));
    row(QObject::tr("Fold or unfold a group"), QObject::tr("Double-click, Enter"));
    row(QObject::tr("Fold the group around the selection"), QObject::tr("Backspace"));
    for (const QAction* menu : window.menuBar()->actions()) {
        heading(menu->iconText());
        for (const QAction* action : menu->menu()->actions()) {
            if (!action->shortcuts().isEmpty())
                row(action->text().remove('&').remove(u'…'),
                    QKeySequence::listToString(action->shortcuts().mid(0, 2), QKeySequence::NativeText)
                        .replace("; ", ", "));
        }
    }

    auto* dialog = new QDialog(&window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(QObject::tr("Keyboard Shortcuts"));
    auto* list = new QTextBrowser;
    list->setAccessibleName(dialog->windowTitle());
    list->setHtml(html + "</table>");
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    auto* column = new QVBoxLayout(dialog);
    column->addWidget(list);
    column->addWidget(buttons);
    dialog->resize(540, 680);
    dialog->show();
}

} // namespace passlens

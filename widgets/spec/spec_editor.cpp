#include "widgets/spec/spec_editor.h"

#include "engine/support/error.h"
#include "engine/support/files.h"
#include "widgets/core/code_view.h"
#include "widgets/core/controls.h"
#include "widgets/core/convert.h"
#include "widgets/core/theme.h"
#include "widgets/spec/hex_view.h"
#include "widgets/spec/spec_form.h"

#include <QBoxLayout>
#include <QClipboard>
#include <QComboBox>
#include <QGuiApplication>
#include <QLabel>
#include <QScrollBar>
#include <QToolButton>

namespace passlens {
namespace {

/// One value on each line, in the same order.
QString indentedJson(const std::string& json)
{
    std::string text;
    std::size_t depth = 0;
    bool isInString = false;
    const auto breakLine = [&] { text += '\n' + std::string(2 * depth, ' '); };
    for (std::size_t at = 0; at < json.size(); ++at) {
        const char letter = json[at];
        if (!isInString && (letter == '}' || letter == ']')) {
            --depth;
            breakLine();
        }
        text += letter;
        if (letter == '"') {
            isInString = !isInString;
        } else if (isInString ? letter == '\\' : json.compare(at, 2, "{}") == 0 || json.compare(at, 2, "[]") == 0) {
            text += json[++at];
        } else if (!isInString && (letter == '{' || letter == '[' || letter == ',')) {
            letter == ',' ? ++at : ++depth; // a space follows each comma
            breakLine();
        }
    }
    return toQt(text);
}

/// Tints the lines that `earlier` lacks, and brings the first of them into view.
void showWithChanges(CodeView& view, const QString& text, const QString& earlier)
{
    const auto linesOf = [](QString all) { return all.replace(",\n", "\n").split('\n'); };
    QHash<QString, int> unmatched;
    for (const QString& line : linesOf(earlier))
        ++unmatched[line];
    std::map<int, Color> tints;
    int row = 0;
    for (const QString& line : linesOf(text)) {
        if (--unmatched[line] < 0)
            tints[row] = Theme::palette().added;
        ++row;
    }
    const int top = view.verticalScrollBar()->value();
    view.setCode(text);
    view.verticalScrollBar()->setValue(top);
    view.setTints(tints);
    if (!tints.empty())
        view.revealRow(tints.begin()->first);
}

QWidget* panelOf(QWidget* title, QWidget* extra, const QList<QWidget*>& parts)
{
    auto* header = new Strip;
    header->row().addWidget(title);
    header->row().addStretch();
    header->row().addWidget(extra);
    auto* panel = new QWidget;
    QBoxLayout* column = tightColumn(panel);
    column->addWidget(header);
    for (QWidget* part : parts)
        column->addWidget(part, part == parts.front() ? 1 : 0);
    return panel;
}

QWidget* codePanel(const QString& title, CodeView* view)
{
    view->setLineWrapMode(QPlainTextEdit::WidgetWidth);
    const auto copy = [view] { QGuiApplication::clipboard()->setText(view->toPlainText() + '\n'); };
    return panelOf(new QLabel(title), new LinkButton(SpecEditor::tr("Copy %1").arg(title), copy), {view});
}

} // namespace

/// Undo and redo are the same swap of two specs.
class SpecEditor::Change : public QUndoCommand {
public:
    Change(SpecEditor& editor, Spec other, const QString& text, bool isWhole = false)
        : QUndoCommand(text)
        , m_editor(editor)
        , m_other(std::move(other))
        , m_isWhole(isWhole)
    {
    }

    void undo() override { redo(); }
    void redo() override
    {
        Spec& shown = m_editor.m_spec;
        const bool isSameVendor = shown.kind().target == m_other.kind().target;
        m_editor.m_shelved.insert_or_assign(shown.kind().target, shown);
        std::swap(shown, m_other);
        m_editor.m_earlier = isSameVendor && !m_isWhole ? m_other : shown;
        m_editor.refresh();
        if (!isSameVendor || shown.chipset() != m_other.chipset())
            Q_EMIT m_editor.chipsetChanged(toQt(shown.chipset()));
    }

private:
    SpecEditor& m_editor;
    Spec m_other;
    bool m_isWhole; ///< another file, and no edit
};

SpecEditor::SpecEditor(QObject* parent)
    : QObject(parent)
    , m_vendor(new QComboBox)
    , m_key(new QLabel)
    , m_form(new SpecForm)
    , m_buttons(new Strip(Qt::TopEdge))
    , m_warnings(makeParagraph())
    , m_remark(makeParagraph({}, true))
    , m_size(new QLabel)
    , m_hex(new HexView)
    , m_json(new CodeView(tr("Spec as JSON")))
    , m_python(new CodeView(tr("Spec as Python")))
{
    m_warnings->setAccessibleName(tr("Spec warnings"));
    m_warnings->setContentsMargins(12, 8, 12, 8);
    m_remark->setAccessibleName(tr("About the spec"));
    m_remark->setContentsMargins(12, 8, 12, 8);
    m_remark->hide();
    m_size->setAccessibleName(tr("Size of the spec"));
    m_size->setForegroundRole(QPalette::PlaceholderText);
    m_key->setForegroundRole(QPalette::PlaceholderText);
    m_key->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_vendor->setAccessibleName(tr("Vendor"));
    for (const SpecKind& kind : specKinds())
        m_vendor->addItem(toQt(kind.title));

    m_panels = {panelOf(m_vendor, m_key, {m_form, m_warnings, m_remark, m_buttons}),
                panelOf(new QLabel(tr("Bytes")), m_size, {m_hex}), codePanel(tr("JSON"), m_json),
                codePanel(tr("Python"), m_python)};
    for (QWidget* panel : {m_panels.form, m_panels.bytes}) // a wide window is of more use to the code
        panel->setMaximumWidth(30 * panel->fontMetrics().height() + 60);

    connect(m_form, &SpecForm::pointedAt, m_hex, &HexView::revealField);
    connect(m_form, &SpecForm::edited, this, [this](const std::string& path, const std::string& text) {
        edit(tr("Change %1").arg(toQt(lastPart(path, '.'))), [&](Spec& spec) { spec.set(path, text); });
    });
    connect(m_form, &SpecForm::itemAdded, this,
            [this](const std::string& list) { edit(tr("Add Item"), [&](Spec& spec) { spec.addItem(list); }); });
    connect(m_form, &SpecForm::itemRemoved, this,
            [this](const std::string& path) { edit(tr("Remove Item"), [&](Spec& spec) { spec.removeItem(path); }); });
    connect(m_vendor, &QComboBox::activated, this,
            [this](int index) { change(specOf(specKinds()[index]), tr("Change Vendor")); });
    connect(&Theme::instance(), &Theme::changed, this, &SpecEditor::refresh);
    refresh();
}

void SpecEditor::addButtons(const QList<QAction*>& left, const QList<QAction*>& right)
{
    QBoxLayout* row = &m_buttons->row();
    row->setSpacing(6);
    m_buttons->setFixedHeight(Strip::standardHeight() + 8);
    for (QAction* action : left + right) {
        auto* button = new QToolButton;
        button->setDefaultAction(action);
        button->setAutoRaise(left.contains(action));
        if (action == right.front())
            row->addStretch();
        row->addWidget(button);
    }
}

void SpecEditor::setRemark(const QString& text)
{
    m_remark->setText(text);
    m_remark->setHidden(text.isEmpty());
}

Spec SpecEditor::specOf(const SpecKind& kind) const
{
    if (kind.target == m_spec.kind().target)
        return m_spec;
    const auto found = m_shelved.find(kind.target);
    return found == m_shelved.end() ? Spec(kind) : found->second;
}

void SpecEditor::change(const Spec& spec, const QString& text)
{
    if (spec != m_spec)
        m_history.push(new Change(*this, spec, text));
}

void SpecEditor::edit(const QString& text, const std::function<void(Spec&)>& edit)
{
    try {
        Spec edited = m_spec;
        edit(edited);
        change(edited, text);
    } catch (const Error& error) {
        refresh();
        m_warnings->setText("▲ " + toQt(error.what()));
        m_warnings->show();
    }
}

void SpecEditor::chooseChipset(const QString& name)
{
    Spec spec = specOf(specKindFor(name.toStdString()));
    spec.set(spec.kind().chipsetField, name.toStdString());
    change(spec, tr("Change Chipset"));
}

void SpecEditor::open(const QString& path)
{
    const Spec opened = Spec::open(toPath(path));
    m_history.push(new Change(*this, opened, tr("Open Spec"), true));
}

void SpecEditor::exportTo(const QString& path) const
{
    saveFile(toPath(path), m_spec.encode());
}

void SpecEditor::refresh()
{
    const std::string bytes = m_spec.encode();
    m_vendor->setCurrentText(toQt(m_spec.kind().title));
    m_key->setText(toQt(m_spec.kind().key));
    m_form->display(m_spec);
    m_hex->setBytes(m_spec.kind(), bytes, m_earlier.encode());
    m_size->setText(toQt(counted(bytes.size(), "byte")) + (m_spec == m_earlier ? "" : tr(", the last change in blue")));
    showWithChanges(*m_json, indentedJson(m_spec.json()), indentedJson(m_earlier.json()));
    showWithChanges(*m_python, toQt(m_spec.python()).trimmed(), toQt(m_earlier.python()).trimmed());

    QPalette colors;
    colors.setColor(QPalette::Text, QColor(Theme::palette().warning));
    m_warnings->setPalette(colors);
    m_warnings->setText(toQt(joined(m_spec.warnings(), "\n", [](const std::string& text) { return "▲ " + text; })));
    m_warnings->setHidden(m_warnings->text().isEmpty());
}

} // namespace passlens

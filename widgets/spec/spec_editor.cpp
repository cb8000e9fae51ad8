#include "widgets/spec/spec_editor.h"

#include "engine/support/error.h"
#include "engine/support/files.h"
#include "widgets/core/convert.h"
#include "widgets/core/theme.h"
#include "widgets/spec/hex_view.h"
#include "widgets/spec/spec_form.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPlainTextEdit>
#include <QToolButton>

namespace passlens {
namespace {

QLabel* heading(const QString& text)
{
    auto* label = new QLabel(text);
    QFont font = label->font();
    font.setBold(true);
    label->setFont(font);
    return label;
}

QPlainTextEdit* codeView(const QString& name, int lines)
{
    auto* view = new QPlainTextEdit;
    view->setAccessibleName(name);
    view->setReadOnly(true);
    QFont font = Theme::monospace();
    font.setPixelSize(11);
    view->setFont(font);
    view->setWordWrapMode(QTextOption::WrapAnywhere);
    view->setMinimumHeight(view->fontMetrics().height() + 12);
    view->setMaximumHeight(lines * view->fontMetrics().lineSpacing() + 14);
    return view;
}

} // namespace

/// Undo and redo are the same swap of two specs.
class SpecEditor::Change : public QUndoCommand {
public:
    Change(SpecEditor& editor, Spec other, const QString& text)
        : QUndoCommand(text)
        , m_editor(editor)
        , m_other(std::move(other))
    {
    }

    void undo() override { redo(); }
    void redo() override
    {
        Spec& shown = m_editor.m_spec;
        const bool isSameVendor = shown.kind().target == m_other.kind().target;
        m_editor.m_shelved.insert_or_assign(shown.kind().target, shown);
        std::swap(shown, m_other);
        m_editor.refresh();
        if (!isSameVendor || shown.chipset() != m_other.chipset())
            Q_EMIT m_editor.chipsetChanged(toQt(shown.chipset()));
    }

private:
    SpecEditor& m_editor;
    Spec m_other;
};

SpecEditor::SpecEditor()
    : m_vendor(new QComboBox)
    , m_key(new QLabel)
    , m_form(new SpecForm)
    , m_buttons(new QWidget)
    , m_warnings(new QLabel)
    , m_size(heading({}))
    , m_hex(new HexView)
    , m_json(codeView(tr("Spec as JSON"), 3))
    , m_python(codeView(tr("Spec as Python"), 9))
{
    setAccessibleName(tr("Compile spec"));
    m_warnings->setAccessibleName(tr("Spec warnings"));
    m_warnings->setTextFormat(Qt::PlainText);
    m_warnings->setWordWrap(true);
    m_key->setForegroundRole(QPalette::PlaceholderText);
    m_key->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_vendor->setAccessibleName(tr("Vendor"));
    for (const SpecKind& kind : specKinds())
        m_vendor->addItem(toQt(kind.title));

    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(12, 12, 12, 12);
    for (QWidget* part : std::initializer_list<QWidget*>{m_vendor, m_key, m_form, m_warnings, m_buttons})
        column->addWidget(part, part == m_form ? 4 : 0);
    for (const auto& [title, part] : {std::pair<QLabel*, QWidget*>(m_size, m_hex),
                                      {heading(tr("JSON")), m_json},
                                      {heading(tr("Python")), m_python}}) {
        column->addSpacing(6);
        column->addWidget(title);
        column->addWidget(part, part == m_hex ? 2 : 1);
    }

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
    auto* row = new QHBoxLayout(m_buttons);
    row->setContentsMargins({});
    for (QAction* action : left + right) {
        auto* button = new QToolButton;
        button->setDefaultAction(action);
        button->setAutoRaise(left.contains(action));
        if (action == right.front())
            row->addStretch();
        row->addWidget(button);
    }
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
    m_history.push(new Change(*this, opened, tr("Open Spec")));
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
    m_hex->setBytes(m_spec.kind(), bytes);
    m_size->setText(toQt(counted(bytes.size(), "byte")));
    m_json->setPlainText(toQt(m_spec.json()));
    m_python->setPlainText(toQt(m_spec.python()).trimmed());

    QPalette colors;
    colors.setColor(QPalette::WindowText, QColor(Theme::palette().warning));
    m_warnings->setPalette(colors);
    m_warnings->setText(toQt(joined(m_spec.warnings(), "\n", [](const std::string& text) { return "▲ " + text; })));
    m_warnings->setHidden(m_warnings->text().isEmpty());
}

} // namespace passlens

#include "widgets/spec/spec_form.h"

#include "widgets/core/convert.h"

#include <QComboBox>
#include <QEvent>
#include <QFormLayout>
#include <QLabel>
#include <QSpinBox>

namespace passlens {
namespace {

constexpr char fieldProperty[] = "specField";

} // namespace

SpecForm::SpecForm(const SpecKind& kind)
{
    auto* form = new QFormLayout(this);
    form->setContentsMargins({});
    for (const SpecField& field : kind.fields) {
        auto* label = new QLabel(toQt(field.name));
        QWidget* editor = m_editors.emplace_back(makeEditor(field));
        editor->setAccessibleName(label->text());
        editor->setAccessibleDescription(toQt(field.description));
        for (QWidget* part : {static_cast<QWidget*>(label), editor}) {
            part->setToolTip(plainToolTip(field.description));
            part->setProperty(fieldProperty, QVariant::fromValue(field.slot));
            part->installEventFilter(this);
        }
        form->addRow(label, editor);
    }
}

QWidget* SpecForm::makeEditor(const SpecField& field)
{
    if (field.choices.empty()) {
        auto* number = new QSpinBox;
        number->setRange(std::max<std::int64_t>(field.min, INT_MIN), std::min<std::int64_t>(field.max, INT_MAX));
        connect(number, &QSpinBox::valueChanged, this, [this, &field](int value) { Q_EMIT edited(field.slot, value); });
        return number;
    }
    auto* choices = new QComboBox;
    choices->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    choices->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    for (const SpecChoice& choice : field.choices)
        choices->addItem(toQt(choice.name + (choice.description.empty() ? "" : "  ·  " + choice.description)),
                         qlonglong{choice.number});
    connect(choices, &QComboBox::activated, this,
            [this, &field, choices] { Q_EMIT edited(field.slot, choices->currentData().toLongLong()); });
    return choices;
}

void SpecForm::display(const Spec& spec)
{
    for (const SpecField& field : spec.kind().fields) {
        const QSignalBlocker blocker(m_editors[field.slot]);
        const qlonglong value = spec.value(field.slot);
        auto* choices = qobject_cast<QComboBox*>(m_editors[field.slot]);
        if (!choices) {
            static_cast<QSpinBox*>(m_editors[field.slot])->setValue(static_cast<int>(value));
            continue;
        }
        choices->removeItem(static_cast<int>(field.choices.size())); // an unknown number from before
        if (!field.choice(value))
            choices->addItem(tr("%1  ·  unknown").arg(value), value);
        choices->setCurrentIndex(choices->findData(value));
    }
}

bool SpecForm::eventFilter(QObject* watched, QEvent* event)
{
    if (event->type() == QEvent::Enter || event->type() == QEvent::FocusIn)
        Q_EMIT pointedAt(watched->property(fieldProperty).value<std::size_t>());
    else if (event->type() == QEvent::Leave || event->type() == QEvent::FocusOut)
        Q_EMIT pointedAt({});
    return false;
}

} // namespace passlens

#pragma once

#include "engine/specs/spec.h"

#include <QWidget>

namespace passlens {

/// An editor for each field of a spec's schema. It shows a spec and reports edits, but holds no state of its own.
class SpecForm : public QWidget {
    Q_OBJECT

public:
    explicit SpecForm(const SpecKind& kind);

    void display(const Spec& spec);

Q_SIGNALS:
    void edited(std::size_t field, std::int64_t value);
    /// The pointer has come to a field, or left it.
    void pointedAt(std::optional<std::size_t> field);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    QWidget* makeEditor(const SpecField& field);

    std::vector<QWidget*> m_editors; ///< by field
};

} // namespace passlens

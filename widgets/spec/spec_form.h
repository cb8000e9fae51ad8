#pragma once

#include "engine/specs/spec.h"

#include <QScrollArea>

class QFormLayout;

namespace passlens {

/// An editor for each field of a spec, under a heading for each table and list. It shows a spec and reports edits,
/// but holds no values of its own.
class SpecForm : public QScrollArea {
    Q_OBJECT

public:
    SpecForm();

    void display(const Spec& spec);

Q_SIGNALS:
    /// With the arguments for Spec::set().
    void edited(const std::string& path, const std::string& text);
    void itemAdded(const std::string& list);
    void itemRemoved(const std::string& path);
    /// The pointer has come to a field, or left it.
    void pointedAt(std::optional<std::size_t> field);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void rebuild(const std::vector<SpecEntry>& entries);
    QWidget* addRow(QFormLayout& form, const SpecEntry& entry);
    QWidget* makeEditor(const SpecEntry& entry);
    QWidget* makeButton(const QString& sign, const QString& name, const std::function<void()>& action);

    std::vector<std::pair<std::string, const SpecField*>> m_rows; ///< the path and field of each entry
    std::vector<QWidget*> m_editors; ///< by entry; null for a heading that offers nothing
};

} // namespace passlens

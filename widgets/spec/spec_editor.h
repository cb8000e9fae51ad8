#pragma once

#include "engine/specs/spec.h"

#include <QUndoStack>
#include <QWidget>

class QLabel;
class QPlainTextEdit;

namespace passlens {

class HexView;
class SpecForm;

/// Edits one compile spec, with its bytes, JSON and Python beside the form. Edits and opening a file can be undone.
class SpecEditor : public QWidget {
    Q_OBJECT

public:
    SpecEditor();

    const Spec& spec() const { return m_spec; }
    QUndoStack& history() { return m_history; }
    /// Adds buttons under the form.
    void addButtons(const QList<QAction*>& left, const QList<QAction*>& right);

    /// Both throw Error, and then nothing has changed.
    void open(const QString& path);
    void exportTo(const QString& path) const;

private:
    class Change;

    void refresh();

    Spec m_spec;
    QUndoStack m_history;
    SpecForm* m_form;
    QWidget* m_buttons;
    QLabel* m_warnings;
    QLabel* m_size;
    HexView* m_hex;
    QPlainTextEdit* m_json;
    QPlainTextEdit* m_python;
};

} // namespace passlens

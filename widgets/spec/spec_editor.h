#pragma once

#include "engine/specs/spec.h"

#include <QUndoStack>
#include <QWidget>

#include <map>

class QComboBox;
class QLabel;

namespace passlens {

class CodeView;
class HexView;
class SpecForm;
class Strip;

/// Edits one compile spec. Its four panels show the form, the bytes, the JSON and the Python, and mark what the last
/// edit changed. Edits and opening a file can be undone.
class SpecEditor : public QObject {
    Q_OBJECT

public:
    /// Whoever lays out the panels owns them.
    struct Panels {
        QWidget* form;
        QWidget* bytes;
        QWidget* json;
        QWidget* python;
    };

    explicit SpecEditor(QObject* parent);

    const Spec& spec() const { return m_spec; }
    QUndoStack& history() { return m_history; }
    const Panels& panels() const { return m_panels; }
    /// Adds buttons under the form.
    void addButtons(const QList<QAction*>& left, const QList<QAction*>& right);

    /// Shows a sentence under the form. Empty hides it.
    void setRemark(const QString& text);

    /// Of any vendor and in any case. Each vendor's spec keeps its edits while another is shown. It can be undone.
    /// Throws Error for an unknown name.
    void chooseChipset(const QString& name);

    /// Both throw Error, and then nothing has changed.
    void open(const QString& path);
    void exportTo(const QString& path) const;

Q_SIGNALS:
    /// The vendor or Spec::chipset() has changed, by any means. The name is empty while none is chosen.
    void chipsetChanged(const QString& name);

private:
    class Change;

    /// The vendor's spec as it was last shown, or a new one.
    Spec specOf(const SpecKind& kind) const;
    void change(const Spec& spec, const QString& text);
    /// Shows why if `edit` throws Error.
    void edit(const QString& text, const std::function<void(Spec&)>& edit);
    void refresh();

    Spec m_spec;
    Spec m_earlier; ///< before the last edit. What differs from it is marked.
    std::map<std::string, Spec> m_shelved; ///< by target
    QUndoStack m_history;
    QComboBox* m_vendor;
    QLabel* m_key;
    SpecForm* m_form;
    Strip* m_buttons;
    QLabel* m_warnings;
    QLabel* m_remark;
    QLabel* m_size;
    HexView* m_hex;
    CodeView* m_json;
    CodeView* m_python;
    Panels m_panels{};
};

} // namespace passlens

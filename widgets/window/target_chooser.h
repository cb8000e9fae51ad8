#pragma once

#include "widgets/core/checker.h"

#include <QComboBox>

namespace passlens {

class SpecEditor;

/// Chooses what to check against: nothing, a target or one of its chipsets. A chipset is also the spec editor's, and
/// a change in either shows in the other.
class TargetChooser : public QComboBox {
    Q_OBJECT

public:
    TargetChooser(Checker& checker, SpecEditor& editor);

    /// A target or a chipset, in any case, or nothing. Throws Error, listing what there is.
    void choose(const QString& name);

private:
    void apply(const Target* target, const std::string& chipset);

    Checker& m_checker;
    SpecEditor& m_editor;
};

} // namespace passlens

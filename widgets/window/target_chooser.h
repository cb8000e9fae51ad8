#pragma once

#include "widgets/core/checker.h"

#include <QComboBox>

namespace passlens {

class SpecEditor;

/// Chooses what to check against: nothing, a target or one of its chipsets. The spec editor takes over a chipset that
/// is chosen here. A chipset that is chosen there becomes the target, unless that would hide a file's real verdicts.
class TargetChooser : public QComboBox {
    Q_OBJECT

public:
    TargetChooser(const Document& document, Checker& checker, SpecEditor& editor);

    /// A target or a chipset, in any case, or nothing. Throws Error, listing what there is.
    void choose(const QString& name);

private:
    void remarkOnBackend();
    void apply(const Target* target, const std::string& chipset);

    const Document& m_document;
    Checker& m_checker;
    SpecEditor& m_editor;
    bool m_isChosenHere = false;
};

} // namespace passlens

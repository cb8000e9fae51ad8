#include "widgets/window/target_chooser.h"

#include "widgets/core/convert.h"
#include "widgets/spec/spec_editor.h"

namespace passlens {

TargetChooser::TargetChooser(Checker& checker, SpecEditor& editor)
    : m_checker(checker)
    , m_editor(editor)
{
    setAccessibleName(tr("Target"));
    setToolTip(tr("Check the model against a chipset (G)"));
    setSizeAdjustPolicy(AdjustToContents);
    setMaxVisibleItems(24);
    addItem(tr("No target"), QString());
    for (const Target& target : allTargets()) {
        insertSeparator(count());
        addItem(toQt(target.title), toQt(target.name));
        for (const SpecKind& kind : specKinds()) {
            for (const SpecChoice& chipset : kind.target == target.name ? kind.chipsets() : std::vector<SpecChoice>())
                addItem(toQt(chipset.name + " (" + kind.vendor + ")"), toQt(chipset.name));
        }
    }
    connect(this, &QComboBox::activated, this, [this] { choose(currentData().toString()); });
    connect(&editor, &SpecEditor::chipsetChanged, this, [this](const QString& chipset) {
        const bool isListed = findData(chipset) > 0;
        apply(&targetNamed(m_editor.spec().kind().target), isListed ? chipset.toStdString() : "");
    });
}

void TargetChooser::choose(const QString& name)
{
    if (name.isEmpty())
        return apply(nullptr, {});
    const CheckOptions options = checkOptionsFor(name.toStdString());
    if (!options.chipset.empty())
        m_editor.chooseChipset(toQt(options.chipset));
    apply(options.target, options.chipset);
}

void TargetChooser::apply(const Target* target, const std::string& chipset)
{
    setCurrentIndex(target ? findData(toQt(chipset.empty() ? target->name : chipset)) : 0);
    const CheckOptions& present = m_checker.options();
    m_checker.setOptions({target, target == present.target ? present.release : "", chipset});
}

} // namespace passlens

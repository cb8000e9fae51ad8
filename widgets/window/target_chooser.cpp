#include "widgets/window/target_chooser.h"

#include "widgets/core/convert.h"
#include "widgets/spec/spec_editor.h"

#include <QAbstractItemView>

namespace passlens {

TargetChooser::TargetChooser(const Document& document, Checker& checker, SpecEditor& editor)
    : m_document(document)
    , m_checker(checker)
    , m_editor(editor)
{
    setAccessibleName(tr("Target"));
    setToolTip(tr("Check the model against a chipset (G)"));
    setSizeAdjustPolicy(AdjustToMinimumContentsLengthWithIcon);
    setMinimumContentsLength(14);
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
    view()->setMinimumWidth(view()->sizeHintForColumn(0) + 30);
    const auto wouldHideVerdicts = [this] {
        return !m_isChosenHere && m_document.file() && m_document.file()->loweredPass;
    };
    connect(&document, &Document::changed, this, [this, wouldHideVerdicts] {
        if (wouldHideVerdicts())
            apply(nullptr, {});
    });
    connect(&checker, &Checker::changed, this, &TargetChooser::remarkOnBackend);
    connect(&editor, &SpecEditor::chipsetChanged, this, &TargetChooser::remarkOnBackend);
    connect(this, &QComboBox::activated, this, [this] { choose(currentData().toString()); });
    connect(&editor, &SpecEditor::chipsetChanged, this, [this, wouldHideVerdicts](const QString& chipset) {
        if (wouldHideVerdicts())
            return;
        const bool isListed = findData(chipset) > 0;
        apply(&targetNamed(m_editor.spec().kind().target), isListed ? chipset.toStdString() : "");
    });
}

void TargetChooser::choose(const QString& name)
{
    m_isChosenHere = !name.isEmpty();
    if (name.isEmpty())
        return apply(nullptr, {});
    const CheckOptions options = checkOptionsFor(name.toStdString());
    if (!options.chipset.empty())
        m_editor.chooseChipset(toQt(options.chipset));
    apply(options.target, options.chipset);
}

void TargetChooser::remarkOnBackend()
{
    const std::vector<Partition>& partitions = m_checker.overview()->result().delegation.partitions;
    const SpecKind& kind = m_editor.spec().kind();
    const bool isForOthers = !partitions.empty() && std::ranges::none_of(partitions, [&](const Partition& each) {
        return each.backend.empty() || lowerCase(each.backend).starts_with(kind.target);
    });
    m_editor.setRemark(isForOthers ? tr("The open model runs on %1, which does not read this spec.")
                                         .arg(toQt(elided(partitions.front().backend, 40)))
                                   : QString());
}

void TargetChooser::apply(const Target* target, const std::string& chipset)
{
    setCurrentIndex(target ? findData(toQt(chipset.empty() ? target->name : chipset)) : 0);
    const CheckOptions& present = m_checker.options();
    m_checker.setOptions({target, target == present.target ? present.release : "", chipset});
}

} // namespace passlens

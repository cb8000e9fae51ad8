#include "widgets/panels/passes_panel.h"

#include "widgets/core/convert.h"

#include <algorithm>

namespace passlens {

PassesPanel::PassesPanel(Document& document)
    : m_document(document)
{
    setAccessibleName(tr("Passes"));
    setHeaderHidden(true);
    setFrameShape(NoFrame);
    setSelectionMode(NoSelection);
    setIndentation(16);
    const auto describe = [this](QTreeWidgetItem* item, const std::string& name, const std::string& description) {
        item->setText(0, toQt(name));
        item->setToolTip(0, plainToolTip(description));
        item->setData(0, Qt::AccessibleDescriptionRole, toQt(description));
        item->setSizeHint(0, {0, fontMetrics().height() + 8});
    };
    std::map<std::string, QTreeWidgetItem*> headings;
    for (const Pass& pass : allPasses()) {
        QTreeWidgetItem*& heading = headings[pass.purpose];
        if (!heading) {
            heading = new QTreeWidgetItem(this, {toQt(pass.purpose)});
            QFont bold = font();
            bold.setBold(true);
            heading->setFont(0, bold);
            heading->setExpanded(true);
            heading->setSizeHint(0, {0, fontMetrics().height() + 8});
        }
        QTreeWidgetItem* item = m_items.emplace_back(new QTreeWidgetItem(heading));
        describe(item, pass.name, pass.description);
        for (const PassOption& option : pass.options)
            describe(new QTreeWidgetItem(item), option.name, option.description);
        item->setExpanded(pass.options.size() <= 3);
    }

    showPipeline();

    connect(this, &QTreeWidget::itemChanged, this, &PassesPanel::apply);
    // After success, failure and cancelling alike, the boxes say what the document has.
    connect(&document.loader(), &Worker::busyChanged, this, [this] {
        if (m_document.loader().isBusy())
            return;
        m_pipeline = m_document.pipeline();
        showPipeline();
    });
}

void PassesPanel::showPipeline()
{
    const QSignalBlocker blocker(this);
    const std::vector<const Pass*> running = m_pipeline.expanded();
    for (std::size_t row = 0; row < m_items.size(); ++row) {
        const Pass& pass = allPasses()[row];
        QTreeWidgetItem* item = m_items[row];
        const bool isChosen = std::ranges::count(m_pipeline.passes, pass.name) > 0;
        const bool runs = std::ranges::count(running, &pass) > 0;

        item->setCheckState(0, isChosen ? Qt::Checked : runs ? Qt::PartiallyChecked : Qt::Unchecked);
        const PassOptions options = m_pipeline.optionsOf(pass);
        for (int child = 0; child < item->childCount(); ++child) {
            item->child(child)->setCheckState(0, options.at(pass.options[child].name) ? Qt::Checked : Qt::Unchecked);
            item->child(child)->setDisabled(!runs);
        }
    }
}

void PassesPanel::apply(QTreeWidgetItem* item)
{
    const bool isOn = item->checkState(0) == Qt::Checked;
    const bool isOption = std::ranges::count(m_items, item) == 0;
    const auto found = std::ranges::find(m_items, isOption ? item->parent() : item);
    if (found == m_items.end())
        return;
    const Pass& pass = allPasses()[found - m_items.begin()];
    if (isOption)
        m_pipeline.options[pass.name][item->text(0).toStdString()] = isOn;
    else if (isOn)
        m_pipeline.passes.push_back(pass.name);
    else
        std::erase(m_pipeline.passes, pass.name);
    showPipeline();
    m_document.setPipeline(m_pipeline);
}

} // namespace passlens

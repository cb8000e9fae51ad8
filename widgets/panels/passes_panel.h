#pragma once

#include "widgets/core/document.h"

#include <QTreeWidget>

namespace passlens {

/// Every pass with its options, as boxes to tick, grouped by purpose. Passes run in the order in which they were
/// ticked.
class PassesPanel : public QTreeWidget {
    Q_OBJECT

public:
    explicit PassesPanel(Document& document);

private:
    void showPipeline();
    void apply(QTreeWidgetItem* item);

    Document& m_document;
    std::vector<QTreeWidgetItem*> m_items; ///< in the order of allPasses()
    Pipeline m_pipeline; ///< as shown, which is ahead of the document while passes run
};

} // namespace passlens

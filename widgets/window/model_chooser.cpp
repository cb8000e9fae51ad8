#include "widgets/window/model_chooser.h"

#include "widgets/core/convert.h"
#include "widgets/core/document.h"

#include <QComboBox>
#include <QToolBar>

namespace passlens {

void addModelChooser(QToolBar& toolBar, Document& document)
{
    auto* chooser = new QComboBox;
    chooser->setAccessibleName(QToolBar::tr("Model or track"));
    chooser->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    chooser->setMaximumWidth(260);
    QAction* place = toolBar.addWidget(chooser);
    place->setVisible(false);
    QObject::connect(&document, &Document::changed, chooser, [&document, chooser, place] {
        const Source& source = *document.outline()->timeline->initial.source;
        chooser->clear();
        for (const std::string& model : source.models)
            chooser->addItem(toQt(model));
        chooser->setCurrentText(toQt(source.model));
        place->setVisible(chooser->count() > 1);
    });
    QObject::connect(chooser, &QComboBox::textActivated, &document,
                     [&document](const QString& model) { document.open(document.paths(), {}, model.toStdString()); });
}

} // namespace passlens

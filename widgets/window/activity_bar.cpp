#include "widgets/window/activity_bar.h"

#include <QBoxLayout>
#include <QLabel>
#include <QProgressBar>
#include <QTimer>
#include <QToolButton>

namespace passlens {

ActivityBar::ActivityBar(const std::vector<Worker*>& workers)
{
    auto* task = new QLabel;
    auto* bar = new QProgressBar;
    bar->setAccessibleName(tr("Progress"));
    bar->setTextVisible(false);
    bar->setFixedSize(140, 8);
    auto* cancel = new QToolButton;
    cancel->setText(tr("Cancel"));
    cancel->setAutoRaise(true);
    cancel->setFixedHeight(fontMetrics().height() + 2); // so that the status bar does not jump
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    for (QWidget* part : std::initializer_list<QWidget*>{task, bar, cancel})
        row->addWidget(part);
    hide();

    auto* patience = new QTimer(this);
    patience->setSingleShot(true);
    patience->setInterval(250);
    connect(patience, &QTimer::timeout, this, &QWidget::show);
    const auto follow = [=, this] {
        if (std::ranges::none_of(workers, &Worker::isBusy)) {
            patience->stop();
            hide();
        } else if (isHidden() && !patience->isActive()) {
            task->setText(tr("Working"));
            bar->setMaximum(0);
            patience->start();
        }
    };
    for (Worker* worker : workers) {
        connect(cancel, &QToolButton::clicked, worker, &Worker::cancel);
        connect(worker, &Worker::busyChanged, this, follow);
        connect(worker, &Worker::progressed, this, [=](const QString& name, double fraction) {
            task->setText(name);
            bar->setMaximum(100);
            bar->setValue(static_cast<int>(100 * fraction));
        });
    }
    follow();
}

} // namespace passlens

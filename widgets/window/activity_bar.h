#pragma once

#include "widgets/core/worker.h"

#include <QWidget>

namespace passlens {

/// Shows the progress of work that takes long enough to be noticed, with a button that cancels it.
class ActivityBar : public QWidget {
    Q_OBJECT

public:
    explicit ActivityBar(const std::vector<Worker*>& workers);
};

} // namespace passlens

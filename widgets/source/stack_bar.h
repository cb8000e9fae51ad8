#pragma once

#include "engine/graph/origin.h"

#include <QLabel>

namespace passlens {

/// A call stack on one line, the outermost frame first. Each frame is a link. Those far from the current one are
/// left out if there is no room.
class StackBar : public QLabel {
    Q_OBJECT

public:
    StackBar();

    void display(const std::vector<SourceLine>& frames, std::size_t current);

Q_SIGNALS:
    void frameChosen(std::size_t frame);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void refresh();

    std::vector<SourceLine> m_frames;
    QStringList m_names;
    qsizetype m_current = 0;
};

} // namespace passlens

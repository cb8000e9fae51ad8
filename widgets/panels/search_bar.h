#pragma once

#include "widgets/core/finder.h"

#include <QWidget>

class QLineEdit;

namespace passlens {

/// The search field and its result count. Enter and Shift+Enter go through the matches.
class SearchBar : public QWidget {
    Q_OBJECT

public:
    explicit SearchBar(Finder& finder);

    void beginSearch();
    void clear();

private:
    QLineEdit* m_field;
};

} // namespace passlens

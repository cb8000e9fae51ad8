#pragma once

#include "widgets/window/samples.h"

#include <QWidget>

namespace passlens {

/// What the window shows before a model is open: a way to open one, the samples and the recent files.
class StartScreen : public QWidget {
    Q_OBJECT

public:
    StartScreen();

Q_SIGNALS:
    void openRequested();
    void sampleChosen(const passlens::Sample& sample);
    void fileChosen(const QString& path);
};

} // namespace passlens

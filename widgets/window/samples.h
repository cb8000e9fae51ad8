#pragma once

#include "engine/passes/pipeline.h"

#include <QString>

namespace passlens {

/// A model that is built into the program, with the passes that it shows off.
struct Sample {
    QString file;
    QString title;
    QString description;
    std::vector<std::string> passes;

    /// Puts the model into the user's cache folder, and returns its path. Throws Error.
    QString unpack() const;
};

/// The first is the one that a first run opens.
const std::vector<Sample>& samples();

} // namespace passlens

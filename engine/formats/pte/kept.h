#pragma once

#include "engine/formats/open.h"
#include "engine/formats/pte/handles.h"

namespace passlens::pte {

/// What a recording keeps of the program that it built: the structure of its files, and no weights.
struct Kept {
    struct Holder {
        std::string origin; ///< the name of a node in the user's model
        std::string operatorName; ///< of the edge node that has the handle
    };

    Program program; ///< as readProgram() gives it
    std::vector<Program> data; ///< as ptd::readData() gives them
    std::optional<Program> profile; ///< as etdump::readProfile() gives it
    Handles handles;
    std::map<std::uint32_t, std::vector<Holder>> holders; ///< by the handles inside delegates
};

/// The last program that was built from the track, if any was. Throws Error with the cause alone.
std::optional<Kept> readKept(const std::filesystem::path& recording, const std::string& track,
                             const Progress& progress);

} // namespace passlens::pte

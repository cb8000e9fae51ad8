#pragma once

#include "engine/passes/pass.h"

namespace passlens {

/// Throws Error, listing the passes that there are.
const Pass& passNamed(std::string_view name);

/// Which passes to run, and with which options.
struct Pipeline {
    std::vector<std::string> passes;
    std::map<std::string, PassOptions, std::less<>> options; ///< by pass; only those that were set

    /// From the command line's forms: names, and settings as PASS.OPTION=VALUE. Throws Error for anything unknown,
    /// and for an option of a pass that does not run.
    static Pipeline parse(const std::vector<std::string>& passes, const std::vector<std::string>& settings = {});

    /// The passes that run, with each pipeline replaced by its passes.
    std::vector<const Pass*> expanded() const;
    /// All options of a pass, with defaults for those that were not set.
    PassOptions optionsOf(const Pass& pass) const;
    Timeline run(Program program, const Progress& progress = {}) const;

    bool operator==(const Pipeline&) const = default;
};

} // namespace passlens

#pragma once

#include "engine/support/data_table.h"

#include <string>

namespace passlens {

/// What a vendor's backend, in one release of ExecuTorch, does with each operator of the edge dialect.
/// From the tables that packaging/derive/targets.py writes.
class Backend {
public:
    /// Spelled in lower case in the tables.
    enum class Trait {
        Taken, ///< the partitioner gives it to the delegate
        Whole, ///< it is not decomposed
        Rewritten, ///< one of the vendor's passes turns it into operators that are taken
        Integers, ///< likewise, where it works on integers
        Removed, ///< a clean-up pass drops it
        Folded, ///< a clean-up pass drops it where it follows a mean
        Early, ///< it is rewritten before decomposition, so not where another operator decomposes into it
    };

    /// Of "enn" and "1.4", say.
    Backend(std::string_view target, std::string_view release);

    bool has(std::string_view operatorName, Trait trait) const;
    bool accepts(std::string_view operatorName) const;
    /// "1.4.1"
    std::string version() const;

private:
    DataTable m_table;
};

} // namespace passlens

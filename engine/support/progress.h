#pragma once

#include <functional>
#include <string_view>

namespace passlens {

/// Thrown by a Progress listener to abandon the work. Nothing on disk has changed when it arrives.
struct Cancelled {};

/// Where long work says how far it is. The listener runs on the working thread, often, and may throw Cancelled.
class Progress {
public:
    using Listener = std::function<void(std::string_view task, double fraction)>;

    Progress() = default;
    explicit Progress(Listener listener)
        : m_listener(std::move(listener))
    {
    }

    void report(std::string_view task, double done, double total = 1) const
    {
        if (m_listener)
            m_listener(task, total > 0 ? done / total : 0);
    }

private:
    Listener m_listener;
};

} // namespace passlens

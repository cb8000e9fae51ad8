#pragma once

#include "widgets/core/checker.h"

namespace passlens {

/// The search: its query, and the nodes that match at the current step. It works in the background.
class Finder : public QObject {
    Q_OBJECT

public:
    Finder(Session& session, const Checker& checker);

    void setQuery(const QString& query);
    /// Reveals the next or the previous match, going round at the ends.
    void advance(bool isForward);

    bool hasQuery() const { return !m_query.empty(); }
    bool isBusy() const { return m_worker.isBusy(); }
    const std::vector<NodeId>& matches() const { return m_matches; }
    const PlaceSet& places() const { return m_places; }
    /// The selected node's position among the matches.
    std::optional<std::size_t> current() const;

Q_SIGNALS:
    void changed();

private:
    struct Index {
        std::shared_ptr<const Comparison> comparison;
        std::shared_ptr<const Checker::Notes> notes;
        std::optional<SearchIndex> words; ///< filled and used by the worker alone
    };

    /// Starts over with the scene and the notes as they are now.
    void renew();
    void search();

    Session& m_session;
    const Checker& m_checker;
    std::string m_query;
    std::shared_ptr<Index> m_index;
    std::vector<NodeId> m_matches;
    PlaceSet m_places;
    std::optional<bool> m_pendingAdvance;
    Worker m_worker;
};

} // namespace passlens

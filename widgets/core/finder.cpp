#include "widgets/core/finder.h"

namespace passlens {

Finder::Finder(Session& session, const Checker& checker)
    : m_session(session)
    , m_checker(checker)
{
    connect(&session, &Session::selectionChanged, this, &Finder::changed);
    connect(&checker, &Checker::changed, this, &Finder::renew);
    connect(&session, &Session::sceneChanged, this, [this](Session::Cause, const ScenePtr& previous) {
        const Scene& scene = *m_session.scene();
        if (previous && previous->outline == scene.outline)
            return;
        m_places = {};
        if (!previous || previous->outline->timeline != scene.outline->timeline)
            m_matches.clear();
        renew();
    });
}

void Finder::renew()
{
    if (!m_session.scene())
        return;
    m_index = std::make_shared<Index>(Index{m_session.scene()->comparison, m_checker.notes()});
    if (hasQuery())
        search();
}

void Finder::setQuery(const QString& query)
{
    m_query = query.trimmed().toStdString();
    if (m_session.scene())
        search();
}

void Finder::search()
{
    m_worker.start(
        [this, index = m_index, scene = m_session.scene(), query = m_query](const Progress&) -> Worker::Delivery {
            if (!index->words)
                index->words.emplace(*index->comparison, *index->notes);
            const std::vector<NodeId> matches = index->words->find(query);
            return [this, matches, places = PlaceSet(*scene->outline, matches)] {
                m_matches = matches;
                m_places = places;
                Q_EMIT changed();
                if (m_pendingAdvance)
                    QTimer::singleShot(0, this, [this, isForward = *m_pendingAdvance] { advance(isForward); });
                m_pendingAdvance.reset();
            };
        });
}

std::optional<std::size_t> Finder::current() const
{
    const auto found = std::ranges::find(m_matches, m_session.selection().node);
    return found == m_matches.end() ? std::nullopt : std::optional<std::size_t>(found - m_matches.begin());
}

void Finder::advance(bool isForward)
{
    if (isBusy()) {
        m_pendingAdvance = isForward;
    } else if (const std::size_t count = m_matches.size(); count > 0) {
        const std::size_t from = current().value_or(isForward ? count - 1 : 0);
        m_session.reveal(m_matches[(from + (isForward ? 1 : count - 1)) % count]);
    }
}

} // namespace passlens

#include "widgets/core/document.h"

#include "engine/load/load.h"
#include "widgets/core/convert.h"

#include <QFileInfo>

namespace passlens {

Document::Document()
{
    // Polling sees what a watcher misses: a folder that is made anew, and a link on the way that points elsewhere.
    m_poll.start(250);
    connect(&m_poll, &QTimer::timeout, this, &Document::checkDisk);
    connect(&m_saver, &Worker::busyChanged, this, &Document::startNextSave);
}

Document::Stamp Document::stampOf(const QStringList& paths)
{
    Stamp stamp;
    for (const QString& path : paths)
        stamp.emplace_back(QFileInfo(path).lastModified(), QFileInfo(path).size(), QFileInfo(path).canonicalFilePath());
    return stamp;
}

void Document::open(const QStringList& paths, const std::optional<Pipeline>& pipeline, const std::string& model)
{
    Request request{{}, model, pipeline.value_or(m_shown.pipeline), Change::Opened};
    for (const QString& path : paths)
        request.paths << (path == "-" ? path : QFileInfo(path).absoluteFilePath());
    load(request);
}

void Document::reload()
{
    if (!m_outline)
        return;
    m_stamp = stampOf(paths()); // a broken file is reported once, not until it changes again
    load({m_shown.paths, m_shown.model, m_shown.pipeline, Change::Reloaded});
}

void Document::setPipeline(const Pipeline& pipeline)
{
    if (!m_outline && !m_loader.isBusy())
        return;
    Request request = m_loader.isBusy() ? m_pending : Request{m_shown.paths, m_shown.model, {}, Change::Passes};
    request.pipeline = pipeline;
    load(request);
}

void Document::load(const Request& request)
{
    m_pending = request;
    m_loader.start([this, request, known = m_outline](const Progress& progress) -> Worker::Delivery {
        const Stamp stamp = stampOf(request.paths);
        std::vector<std::filesystem::path> files;
        std::ranges::transform(request.paths, std::back_inserter(files), toPath);
        auto timeline = std::make_shared<const Timeline>(
            request.change == Change::Passes ? request.pipeline.run(known->timeline->initial, progress)
                                             : loadTimeline(files, request.pipeline, {request.model, progress}));
        return [this, request, stamp, outline = std::make_shared<const Outline>(std::move(timeline))] {
            m_shown = request;
            m_outline = outline;
            if (request.change != Change::Passes)
                m_stamp = stamp;
            Q_EMIT changed(request.change);
        };
    });
}

void Document::save(const QString& path, std::size_t position)
{
    m_waitingSaves.emplace_back(
        [this, path, position, outline = m_outline](const Progress& progress) -> Worker::Delivery {
            outline->timeline->initial.source->save(outline->timeline->at(position), toPath(path), progress);
            return [this, path, position] {
                // Reloading what we just wrote would throw away the steps that led to it.
                if (QFileInfo(path) == QFileInfo(this->path()))
                    m_stamp = stampOf(paths());
                Q_EMIT saved(path, position);
            };
        });
    startNextSave();
}

void Document::startNextSave()
{
    if (m_saver.isBusy() || m_waitingSaves.empty()) // a new job would cancel the one that runs
        return;
    Worker::Job job = std::move(m_waitingSaves.front());
    m_waitingSaves.pop_front();
    m_saver.start(std::move(job));
}

void Document::checkDisk()
{
    const auto isFile = [](const QString& path) { return QFileInfo(path).isFile(); };
    if (m_loader.isBusy() || m_saver.isBusy() || !std::ranges::all_of(paths(), isFile))
        return;
    // Whoever writes the file has finished once it looks the same twice.
    if (const Stamp now = stampOf(paths()); std::exchange(m_seen, now) == now && now != m_stamp)
        reload();
}

} // namespace passlens

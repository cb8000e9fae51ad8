#include "widgets/core/document.h"

#include "engine/formats/pt2/pt2.h"
#include "widgets/core/convert.h"

#include <QFileInfo>

namespace passlens {

Document::Document()
{
    m_quiet.setSingleShot(true);
    m_quiet.setInterval(300);
    connect(&m_watcher, &QFileSystemWatcher::fileChanged, &m_quiet, qOverload<>(&QTimer::start));
    connect(&m_watcher, &QFileSystemWatcher::directoryChanged, this, [this] {
        if (m_watcher.files().isEmpty()) // it was deleted or replaced, and may be back
            m_quiet.start();
    });
    connect(&m_quiet, &QTimer::timeout, this, &Document::checkDisk);
}

Document::Stamp Document::stampOf(const QString& path)
{
    const QFileInfo file(path);
    return {file.lastModified(), file.size()};
}

void Document::open(const QString& path, const std::optional<Pipeline>& pipeline, const std::string& model)
{
    load({QFileInfo(path).absoluteFilePath(), model, pipeline.value_or(m_shown.pipeline), Change::Opened});
}

void Document::reload()
{
    if (!m_outline)
        return;
    m_stamp = stampOf(path()); // a broken file is reported once, not until it changes again
    load({m_shown.path, m_shown.model, m_shown.pipeline, Change::Reloaded});
}

void Document::setPipeline(const Pipeline& pipeline)
{
    if (!m_outline && !m_loader.isBusy())
        return;
    Request request = m_loader.isBusy() ? m_pending : Request{m_shown.path, m_shown.model, {}, Change::Passes};
    request.pipeline = pipeline;
    load(request);
}

void Document::load(const Request& request)
{
    m_pending = request;
    m_loader.start([this, request, known = m_outline](const Progress& progress) -> Worker::Delivery {
        const Stamp stamp = stampOf(request.path);
        Program program = request.change == Change::Passes
                              ? known->timeline->initial
                              : openProgram(toPath(request.path), {request.model, progress});
        auto timeline = std::make_shared<const Timeline>(request.pipeline.run(std::move(program), progress));
        return [this, request, stamp, outline = std::make_shared<const Outline>(std::move(timeline))] {
            m_shown = request;
            m_outline = outline;
            if (request.change != Change::Passes) {
                m_stamp = stamp;
                watch();
                m_quiet.start(); // it may have changed while it was being read
            }
            Q_EMIT changed(request.change);
        };
    });
}

void Document::save(const QString& path, std::size_t position)
{
    m_saver.start([this, path, position, outline = m_outline](const Progress& progress) -> Worker::Delivery {
        savePt2(outline->timeline->at(position), toPath(path), progress);
        return [this, path, position] {
            // Reloading what we just wrote would throw away the steps that led to it.
            if (QFileInfo(path) == QFileInfo(m_shown.path))
                m_stamp = stampOf(m_shown.path);
            Q_EMIT saved(path, position);
        };
    });
}

void Document::watch()
{
    if (const QStringList watched = m_watcher.files() + m_watcher.directories(); !watched.isEmpty())
        m_watcher.removePaths(watched);
    m_watcher.addPaths({path(), QFileInfo(path()).absolutePath()});
}

void Document::checkDisk()
{
    if (m_loader.isBusy() || m_saver.isBusy())
        return m_quiet.start();
    if (!QFileInfo::exists(path()))
        return;
    watch();
    if (stampOf(path()) != m_stamp)
        reload();
}

} // namespace passlens

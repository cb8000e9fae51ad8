#pragma once

#include "engine/layout/outline.h"
#include "engine/passes/pipeline.h"
#include "widgets/core/worker.h"

#include <QDateTime>
#include <QTimer>

#include <deque>

namespace passlens {

/// The open model and the passes that run on it. All work is in the background, and a failure changes nothing.
class Document : public QObject {
    Q_OBJECT

public:
    enum class Change { Opened, Reloaded, Passes };

    Document();

    /// Without a pipeline, the present one runs on the new file too.
    /// Two files are compared.
    void open(const QStringList& paths, const std::optional<Pipeline>& pipeline = {}, const std::string& model = {});
    /// Also happens by itself when the file changes on disk.
    void reload();
    void setPipeline(const Pipeline& pipeline);
    /// Waits its turn behind earlier saves.
    void save(const QString& path, std::size_t position);

    const QStringList& paths() const { return m_shown.paths; }
    /// The last of them, or nothing.
    QString path() const { return paths().value(paths().size() - 1); }
    const Pipeline& pipeline() const { return m_shown.pipeline; }
    /// Null until a file has been opened.
    const OutlinePtr& outline() const { return m_outline; }
    Worker& loader() { return m_loader; }
    Worker& saver() { return m_saver; }

Q_SIGNALS:
    void changed(passlens::Document::Change change);
    void saved(const QString& path, std::size_t position);

private:
    struct Request {
        QStringList paths;
        std::string model;
        Pipeline pipeline;
        Change change = Change::Opened;
    };
    /// Tells one state of the files from another.
    using Stamp = QList<std::tuple<QDateTime, qint64, QString>>;

    static Stamp stampOf(const QStringList& paths);
    void load(const Request& request);
    void startNextSave();

    void checkDisk();

    Request m_shown;
    Request m_pending; ///< the newest request, while the loader is busy
    OutlinePtr m_outline;
    Stamp m_stamp; ///< of the file when it was last read, or saved by us
    Stamp m_seen; ///< at the last look
    QTimer m_poll;
    std::deque<Worker::Job> m_waitingSaves;
    Worker m_loader;
    Worker m_saver;
};

} // namespace passlens

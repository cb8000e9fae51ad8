#pragma once

#include "engine/formats/open.h"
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
    /// Whether a file of that kind tells more about the open model, and is not opened in its place.
    bool lacks(FileKind kind) const;
    /// Adds such a file to the model that is open. Throws Error if it cannot be read.
    void addCompanion(const QString& path);
    /// What an ETDump's clock counts, such as "us" or "400MHz". Throws Error for anything else.
    void setTimeUnit(std::string_view unit);
    /// Opens another model, method or track of the same files, or the graph inside one of that method's delegates.
    void enter(const std::string& model, const std::string& delegate = {});
    /// Whether it shows a partition, a delegate or the preview of a cure. leave() goes back to the whole model.
    bool isInside() const;
    void leave();
    /// Also happens by itself when the file changes on disk.
    void reload();
    /// On a recording, which has no weights, the passes run as a preview.
    void setPipeline(const Pipeline& pipeline);
    /// Waits its turn behind earlier saves.
    void save(const QString& path, std::size_t position);

    /// Likewise for a file of another kind, whose content is made in the background.
    void write(const QString& path, std::function<std::string(const Progress&)> content);

    bool isPreview() const { return m_shown.isPreview; }
    const std::string& delegate() const { return m_shown.delegate; }
    const QStringList& paths() const { return m_shown.paths; }
    /// The later of two that are compared, or the first of one model's files.
    QString path() const { return paths().value(m_loaded && m_loaded->costs ? 0 : paths().size() - 1); }
    const Pipeline& pipeline() const { return m_shown.pipeline; }
    /// Null until a file has been opened. For a comparison, it covers the range to show first.
    const OutlinePtr& outline() const { return m_outline; }
    Worker& loader() { return m_loader; }
    Worker& saver() { return m_saver; }

Q_SIGNALS:
    void changed(passlens::Document::Change change);
    void saved(const QString& path, std::size_t position);
    void written(const QString& path);

private:
    struct Request {
        QStringList paths;
        std::string model;
        Pipeline pipeline;
        Change change = Change::Opened;
        std::string delegate;
        bool isPreview = false;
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
    TimelinePtr m_loaded; ///< as the files gave it, which a preview leaves as it is
    std::string m_whole; ///< the last model that was no partition
    double m_millisecondsPerTick = OpenOptions().millisecondsPerTick;
    Stamp m_stamp; ///< of the file when it was last read, or saved by us
    Stamp m_seen; ///< at the last look
    QTimer m_poll;
    std::deque<Worker::Job> m_waitingSaves;
    Worker m_loader;
    Worker m_saver;
};

} // namespace passlens

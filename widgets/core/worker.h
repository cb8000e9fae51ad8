#pragma once

#include "engine/support/progress.h"

#include <QObject>
#include <QThreadPool>

#include <atomic>

namespace passlens {

/// Runs jobs of one kind off the UI thread, one at a time. A new job cancels the one before it and voids its result,
/// so holding down a key never builds a backlog. Signals and results arrive on the thread that owns the worker.
class Worker : public QObject {
    Q_OBJECT

public:
    /// What to do with a job's result, back on the UI thread.
    using Delivery = std::function<void()>;
    using Job = std::function<Delivery(const Progress&)>;

    Worker();
    ~Worker() override;

    void start(Job job);
    void cancel();
    bool isBusy() const { return m_isBusy; }

Q_SIGNALS:
    void busyChanged();
    void progressed(const QString& task, double fraction);
    /// The job threw. `message` is for the user.
    void failed(const QString& message);

private:
    void run(const Job& job, std::uint64_t number);
    void post(std::uint64_t number, Delivery delivery);
    void setBusy(bool isBusy);

    std::atomic<std::uint64_t> m_newest = 0;
    bool m_isBusy = false;
    QThreadPool m_pool;
};

} // namespace passlens

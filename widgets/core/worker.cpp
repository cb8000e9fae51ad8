#include "widgets/core/worker.h"

#include "widgets/core/convert.h"

#include <QDeadlineTimer>

namespace passlens {

Worker::Worker()
{
    m_pool.setMaxThreadCount(1);
}

Worker::~Worker()
{
    ++m_newest;
    m_pool.waitForDone();
}

void Worker::start(Job job)
{
    m_pool.start([this, job = std::move(job), number = ++m_newest] { run(job, number); });
    setBusy(true);
}

void Worker::cancel()
{
    ++m_newest;
    setBusy(false);
}

void Worker::run(const Job& job, std::uint64_t number)
{
    constexpr int reportInterval = 100; // ms
    QDeadlineTimer nextReport(reportInterval);
    const Progress progress([&](std::string_view task, double fraction) {
        if (number != m_newest)
            throw Cancelled();
        if (!nextReport.hasExpired())
            return;
        nextReport.setRemainingTime(reportInterval);
        post(number, [this, task = toQt(task), fraction] { Q_EMIT progressed(task, fraction); });
    });

    Delivery delivery;
    try {
        progress.report("Starting", 0);
        delivery = job(progress);
    } catch (const Cancelled&) {
        return;
    } catch (const std::exception& error) {
        delivery = [this, message = toQt(error.what())] { Q_EMIT failed(message); };
    }
    post(number, [this, number, delivery = std::move(delivery)] {
        delivery();
        if (number == m_newest) // the delivery may have started the next job
            setBusy(false);
    });
}

void Worker::post(std::uint64_t number, Delivery delivery)
{
    QMetaObject::invokeMethod(this, [this, number, delivery = std::move(delivery)] {
        if (number == m_newest)
            delivery();
    });
}

void Worker::setBusy(bool isBusy)
{
    if (std::exchange(m_isBusy, isBusy) != isBusy)
        Q_EMIT busyChanged();
}

} // namespace passlens

#include "widgets/core/desktop_preference.h"

#include <QGuiApplication>
#include <QStyleHints>

#ifdef QT_DBUS_LIB
#include <QDBusConnection>
#include <QDBusMessage>
#include <QDBusVariant>
#endif

namespace passlens {

DesktopPreference::DesktopPreference(QObject* parent)
    : QObject(parent)
{
#if QT_VERSION >= QT_VERSION_CHECK(6, 5, 0)
    const QStyleHints* hints = QGuiApplication::styleHints();
    const auto report = [this, hints] { Q_EMIT prefersDark(hints->colorScheme() == Qt::ColorScheme::Dark); };
    connect(hints, &QStyleHints::colorSchemeChanged, this, report);
    if (hints->colorScheme() != Qt::ColorScheme::Unknown) {
        QMetaObject::invokeMethod(this, report, Qt::QueuedConnection);
        return;
    }
#endif
#ifdef QT_DBUS_LIB
    if (qEnvironmentVariableIsEmpty("DBUS_SESSION_BUS_ADDRESS")) // asking would start a bus
        return;
    const QString service = "org.freedesktop.portal.Desktop";
    const QString path = "/org/freedesktop/portal/desktop";
    const QString interface = "org.freedesktop.portal.Settings";
    const QStringList setting = {"org.freedesktop.appearance", "color-scheme"};

    QDBusConnection bus = QDBusConnection::sessionBus();
    bus.connect(service, path, interface, "SettingChanged", setting, {}, this, SLOT(receive(QDBusMessage)));
    bus.callWithCallback(QDBusMessage::createMethodCall(service, path, interface, "Read") << setting[0] << setting[1],
                         this, SLOT(receive(QDBusMessage)));
#endif
}

#ifdef QT_DBUS_LIB
void DesktopPreference::receive(const QDBusMessage& message)
{
    if (message.type() == QDBusMessage::ErrorMessage || message.arguments().isEmpty())
        return;
    QVariant value = message.arguments().constLast();
    while (value.metaType() == QMetaType::fromType<QDBusVariant>())
        value = value.value<QDBusVariant>().variant();
    constexpr uint dark = 1;
    Q_EMIT prefersDark(value.toUInt() == dark);
}
#endif

} // namespace passlens

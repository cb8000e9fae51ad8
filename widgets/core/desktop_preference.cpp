#include "widgets/core/desktop_preference.h"

#ifdef QT_DBUS_LIB
#include <QDBusConnection>
#include <QDBusMessage>
#include <QDBusVariant>
#endif

namespace passlens {

DesktopPreference::DesktopPreference(QObject* parent)
    : QObject(parent)
{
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

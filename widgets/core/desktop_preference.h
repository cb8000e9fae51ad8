#pragma once

#include <QObject>
#include <QVariant>

class QDBusMessage;

namespace passlens {

/// Listens to the desktop's light or dark setting. Qt knows it from version 6.5 on. Where Qt does not, a Linux desktop
/// is asked over D-Bus.
class DesktopPreference : public QObject {
    Q_OBJECT

public:
    explicit DesktopPreference(QObject* parent);

Q_SIGNALS:
    void prefersDark(bool isDark);

#ifdef QT_DBUS_LIB
private:
    Q_SLOT void receive(const QDBusMessage& message);
#endif
};

} // namespace passlens

#ifdef QT_DBUS_LIB
Q_MOC_INCLUDE(<QDBusMessage>)
#endif

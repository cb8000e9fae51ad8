#pragma once

#include <QObject>
#include <QVariant>

class QDBusMessage;

namespace passlens {

/// Listens to the light or dark setting of a Linux desktop, which Qt 6.4 does not put into its palette.
/// It is silent elsewhere.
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

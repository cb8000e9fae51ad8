#include "widgets/graph/export_view.h"

#include "engine/layout/picture.h"
#include "engine/support/error.h"
#include "engine/support/files.h"
#include "widgets/core/convert.h"
#include "widgets/graph/list_painter.h"

#include <QBuffer>
#include <QFileInfo>
#include <QPainter>
#include <QPdfWriter>

namespace passlens {
namespace {

void paintPicture(QPaintDevice& device, const Picture& picture)
{
    QPainter painter(&device);
    ListPainter lists;
    painter.fillRect(QRectF(0, 0, picture.width, picture.height), QColor(picture.background));
    for (const auto& [place, area, list] : picture.panels) {
        painter.save();
        painter.translate(place.x, place.y);
        painter.setClipRect(QRectF(0, 0, place.width, place.height));
        lists.paint(painter, list, area, picture.zoom);
        painter.restore();
    }
    lists.paint(painter, picture.captions, {0, 0, picture.width, picture.height}, 1);
}

void writePng(QIODevice& file, const Picture& picture)
{
    constexpr int scale = 2; // sharp on any screen
    QImage image(QSizeF(picture.width, picture.height).toSize() * scale, QImage::Format_RGB32);
    image.setDevicePixelRatio(scale);
    paintPicture(image, picture);
    image.save(&file, "PNG");
}

void writePdf(QIODevice& file, const Picture& picture)
{
    QPdfWriter writer(&file);
    writer.setResolution(72); // a pixel is a point
    writer.setPageSize(QPageSize(QSizeF(picture.width, picture.height), QPageSize::Point, {}, QPageSize::ExactMatch));
    writer.setPageMargins({});
    paintPicture(writer, picture);
}

} // namespace

void exportView(const Scene& scene, const View& view, const QString& path)
{
    const Picture picture(scene, view);
    const QString extension = QFileInfo(path).suffix().toLower();
    if (extension == "svg")
        return saveFile(toPath(path), toSvg(picture));
    if (extension != "png" && extension != "pdf")
        throw Error("{}: the picture's name should end in .svg, .png or .pdf", path.toStdString());
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    (extension == "png" ? writePng : writePdf)(buffer, picture);
    saveFile(toPath(path), buffer.data().toStdString());
}

} // namespace passlens

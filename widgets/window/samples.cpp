#include "widgets/window/samples.h"

#include "engine/support/files.h"
#include "widgets/core/convert.h"

#include <QDir>
#include <QResource>
#include <QStandardPaths>

namespace passlens {

QString Sample::unpack() const
{
    const QDir folder(QStandardPaths::writableLocation(QStandardPaths::CacheLocation) + "/samples");
    folder.mkpath(".");
    saveFile(toPath(folder.filePath(file)), QResource(":/samples/" + file).uncompressedData().toStdString());
    return folder.filePath(file);
}

const std::vector<Sample>& samples()
{
    static const std::vector<Sample> all = {
        {"point-cloud.pt2",
         "Point cloud",
         "Neighbour searches become static operators",
         {"replace-arange-args", "static-shapes"}},
        {"rotary.pt2", "Rotary embedding", "A float arange that quantization would break", {"replace-arange-args"}},
        {"quantized.pt2", "Quantized network", "Scales and zero points on the edges", {}},
    };
    return all;
}

} // namespace passlens

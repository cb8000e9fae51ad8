#include "widgets/window/samples.h"

#include "engine/support/files.h"
#include "widgets/core/convert.h"

#include <QDir>
#include <QResource>
#include <QStandardPaths>

namespace passlens {

QString saveToCache(const QString& name, std::string_view content)
{
    const QDir folder(QStandardPaths::writableLocation(QStandardPaths::CacheLocation) + "/files");
    folder.mkpath(".");
    saveFile(toPath(folder.filePath(name)), content);
    return folder.filePath(name);
}

QString Sample::unpack() const
{
    return saveToCache(file, QResource(":/samples/" + file).uncompressedData().toStdString());
}

const std::vector<Sample>& samples()
{
    static const std::vector<Sample> all = {
        {"point-cloud.pt2",
         "Point cloud",
         "Neighbour searches become static operators",
         {"replace-arange-args", "static-shapes"}},
        {"rotary.pt2", "Rotary embedding", "A float arange that quantization would break", {"replace-arange-args"}},
        {"lowering.passlens", "Recorded lowering", "Every pass from quantization to XNNPACK", {}},
        {"quantized.pt2", "Quantized network", "Scales and zero points on the edges", {}},
    };
    return all;
}

} // namespace passlens

#pragma once

#include "engine/support/text.h"

#include <QString>

#include <filesystem>

namespace passlens {

inline QString toQt(std::string_view text)
{
    return QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()));
}

inline std::filesystem::path toPath(const QString& path)
{
    return path.toStdU16String();
}

/// Qt guesses whether a tooltip is markup, so text from a model has to be escaped and then declared as markup.
inline QString plainToolTip(std::string_view text)
{
    return "<qt>" + toQt(markupEscaped(text)).replace('\n', "<br>") + "</qt>";
}

} // namespace passlens

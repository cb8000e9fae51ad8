#include "widgets/panels/program_page.h"

#include "engine/support/text.h"

#include <fmt/core.h>

#include <span>

namespace passlens {
namespace {

template <typename T>
std::span<const T> firstRows(const std::vector<T>& items)
{
    constexpr std::size_t mostRows = 200;
    return std::span(items).first(std::min(items.size(), mostRows));
}

} // namespace

void describeProgram(PageWriter& page, const pte::Source& source)
{
    const pte::Method& method = source.method();
    page.heading("Method " + method.name);
    page.row("calls", PageWriter::code(std::to_string(method.calls.size())));
    page.row("memory", PageWriter::code(pte::sizeText(method.plannedBytes()) + " planned"));
    page.row("weights", PageWriter::code(pte::sizeText(source.constantBytes) + " outside delegates"));
    if (method.hasDynamicShapes)
        page.row("shapes", "Some are dynamic, and shown at their upper bounds.");
    if (!method.delegates.empty())
        page.heading(counted(method.delegates.size(), "Delegate"));
    for (const pte::Delegate& delegate : firstRows(method.delegates))
        page.row(pte::sizeText(delegate.size), PageWriter::code(delegate.title()));
    if (source.methods.size() == 1)
        return;
    page.heading(counted(source.methods.size(), "Method"));
    for (const pte::Method& each : firstRows(source.methods))
        page.row(each.constant.empty() ? counted(each.calls.size(), "call") : elided("= " + each.constant, 12),
                 PageWriter::code(each.name));
}

void describeDelegate(PageWriter& page, const pte::Delegate& delegate)
{
    constexpr int optionWidth = 176;
    page.heading("Delegate");
    page.row("backend", PageWriter::code(delegate.backend));
    page.row("size", PageWriter::code(pte::sizeText(delegate.size)));
    if (!delegate.chipset.empty())
        page.row("chipset", PageWriter::code(delegate.chipset));
    for (const pte::CompileSpec& spec : firstRows(delegate.specs)) {
        page.heading(spec.key);
        if (spec.options.empty())
            page.block("<div>" + PageWriter::code(spec.text) + "</div>");
        for (const auto& [path, value] : firstRows(spec.options))
            page.row(lastPart(path, '.'), PageWriter::code(value), optionWidth);
    }
}

} // namespace passlens

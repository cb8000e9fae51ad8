#include "engine/formats/pte/pte.h"

#include "engine/specs/spec.h"

#include <algorithm>
#include <numeric>

namespace passlens::pte {
namespace {

json::Text delegateJson(const Delegate& delegate)
{
    json::Object raw;
    json::Object decoded;
    std::vector<std::string> warnings;
    for (const CompileSpec& spec : delegate.specs) {
        warnings.insert(warnings.end(), spec.warnings.begin(), spec.warnings.end());
        raw.add(spec.key, hexText(spec.bytes));
        decoded.add(spec.key, spec.options.empty() ? spec.text : json::Text::verbatim(spec.text));
    }
    return json::Object{{"backend", delegate.backend},
                        {"size", delegate.code.size()},
                        {"chipset", delegate.chipsets.empty() ? json::Text() : delegate.chipsets.front()},
                        {"chipsets", delegate.chipsets},
                        {"warnings", warnings},
                        {"specs", raw},
                        {"decoded_specs", decoded}};
}

void addSpecs(const Delegate& delegate, std::vector<Fact>& facts)
{
    for (const CompileSpec& spec : delegate.specs) {
        facts.push_back({spec.key, spec.options.empty() ? elided(spec.text, 400) : "", 2});
        for (const auto& [path, value] : spec.options)
            facts.push_back({path, value, 3});
        for (const std::string& warning : spec.warnings)
            facts.push_back({"", "Warning: " + warning, 3});
    }
}

} // namespace

std::string Delegate::title() const
{
    return backend + (chipsets.empty() ? "" : " for ") + joined(chipsets, " and ") + ", " + sizeText(code.size());
}

std::uint64_t Method::plannedBytes() const
{
    return std::accumulate(arenas.begin(), arenas.end(), std::uint64_t{0});
}

std::optional<Program> Source::readGraph(const std::string& name) const
{
    return name == "main" ? std::nullopt : std::optional(openProgram(path, {name}));
}

std::vector<Fact> Source::facts(std::optional<NodeId> node) const
{
    std::vector<Fact> found;
    if (node) {
        if (const auto call = std::ranges::find(delegateCalls, *node, &DelegateCall::node);
            call != delegateCalls.end()) {
            const Delegate& delegate = std::ranges::find(methods, model, &Method::name)->delegates[call->delegate];
            found.push_back({"Delegate", delegate.title()});
            addSpecs(delegate, found);
        }
        return found;
    }
    const Delegate* previous = nullptr;
    for (const Method& method : methods) {
        found.push_back(
            {"Method",
             !method.constant.empty()
                 ? fmt::format("{}: returns {}", method.name, elided(method.constant, 200))
                 : fmt::format("{}: {}, {}, {} of planned memory{}", method.name, counted(method.nodeCount, "node"),
                               counted(method.calls.size(), "call"), sizeText(method.plannedBytes()),
                               method.hasDynamicShapes ? ", dynamic shapes at their upper bounds" : "")});
        for (const Delegate& delegate : method.delegates) {
            const bool isRepeat = previous && !delegate.specs.empty() && delegate.specs == previous->specs;
            found.push_back({"", delegate.title() + (isRepeat ? ", with the same specs" : ""), 1});
            if (!isRepeat)
                addSpecs(delegate, found);
            previous = &delegate;
        }
    }
    found.push_back({"Stored", sizeText(constantBytes) + " of weights outside the delegates' code"});
    return found;
}

std::map<std::string, std::uint64_t> Source::weightChecksums() const
{
    std::uint64_t sum = 0;
    for (const Bytes& each : constants)
        sum += each.size() > 0 ? each.checksum() : 0;
    return {{"", sum}};
}

std::string Source::contentsOf(NodeId call) const
{
    const auto found = std::ranges::find(delegateCalls, call, &DelegateCall::node);
    return found == delegateCalls.end()
               ? ""
               : std::to_string(
                     std::ranges::find(methods, model, &Method::name)->delegates[found->delegate].code.checksum());
}

void Source::addFacts(json::Object& report) const
{
    json::Object all;
    for (const Method& method : methods)
        all.add(method.name, json::Object{{"calls", method.calls},
                                          {"delegates", json::array(method.delegates, delegateJson)},
                                          {"planned_memory", method.arenas},
                                          {"dynamic_shapes", method.hasDynamicShapes}});
    report.add("methods", all).add("weight_bytes", constantBytes);
}

} // namespace passlens::pte

#include "engine/formats/pte/ptd.h"

#include "engine/formats/pte/wire.h"
#include "engine/graph/names.h"
#include "engine/support/text.h"

#include <ptd_generated.h>

namespace passlens {

namespace ptd {
namespace {

class IndexReader {
public:
    IndexReader(Source& source, std::uint64_t base)
        : m_source(source)
        , m_data(source.file.part(base, source.file.size() - base))
        , m_budget(source.index.size())
    {
    }

    void read(std::string_view buffer)
    {
        // The second field is the list of segments, or in an early file a small number that is no offset of a list.
        const auto* early = pte::verifiedRoot<wire::EarlyIndex>(buffer);
        const bool isEarly = early && early->segments();
        const auto* index = isEarly ? nullptr : pte::verifiedRoot<wire::Index>(buffer);
        if (!isEarly && !index)
            throw Error("the data file is damaged or cut short: its FlatBuffer does not verify");
        m_segments = isEarly ? early->segments() : index->segments();
        for (const wire::EarlyTensor* tensor : m_budget.items(isEarly ? early->tensors() : nullptr)) {
            const ValuePtr value = m_budget.tensor(pte::dtypeOfScalarType(tensor->dtype()), tensor->sizes());
            add(tensor->name(), value, segment(tensor->segment()).part(tensor->offset(), byteCount(*value)));
        }
        for (const wire::Item* item : m_budget.items(isEarly ? early->items() : index->items())) {
            const wire::Shape* shape = item->shape();
            add(item->name(),
                shape ? m_budget.tensor(pte::dtypeOfScalarType(shape->dtype()), shape->sizes()) : Value::none(),
                segment(item->segment()));
        }
    }

private:
    Bytes segment(std::uint32_t index) const
    {
        const wire::Segment& found = *pte::itemAt(m_segments, index, "segment");
        return found.size() == 0 ? Bytes() : m_data.part(found.offset(), found.size());
    }

    void add(const flatbuffers::String* key, ValuePtr value, const Bytes& bytes)
    {
        m_budget.spend(32);
        m_source.items.push_back(
            {static_cast<NodeId>(m_source.items.size()), std::move(value), bytes, m_budget.text(key), bytes.size()});
    }

    Source& m_source;
    Bytes m_data;
    pte::Budget m_budget;
    const flatbuffers::Vector<flatbuffers::Offset<wire::Segment>>* m_segments = nullptr;
};

Program graphOfItems(const Source& source)
{
    Program program{.graphs = {{"main"}}};
    Names names;
    Sequence all{Sequence::Kind::Tuple};
    for (const pte::Weight& item : source.items) {
        std::string name = "c_" + item.key;
        std::ranges::replace_if(name, [](unsigned char letter) { return !std::isalnum(letter); }, '_');
        name = names.claim(name);
        program.nodes.push_back(std::make_shared<const Node>(Node{.op = Node::Op::Placeholder,
                                                                  .name = name,
                                                                  .target = name,
                                                                  .value = item.value,
                                                                  .input = Node::Input::Constant,
                                                                  .attribute = item.key}));
        all.items.emplace_back(item.node);
    }
    program.nodes.push_back(std::make_shared<const Node>(
        Node{.op = Node::Op::Output, .name = "output", .target = "output", .arguments = {{"", std::move(all)}}}));
    for (std::size_t id = 0; id < program.nodes.size(); ++id)
        program.graphs[0].nodes.push_back(static_cast<NodeId>(id));
    return program;
}

} // namespace

std::map<std::string, std::uint64_t> Source::weightChecksums() const
{
    std::map<std::string, std::uint64_t> sums{{"", 0}};
    for (const pte::Weight& item : items)
        sums[item.key] = item.bytes.checksum();
    return sums;
}

std::vector<Fact> Source::facts(std::optional<NodeId> node) const
{
    if (node)
        return {};
    return {{"Stored", fmt::format("{} in {}. The graph is in the .pte that goes with this file",
                                   counted(items.size(), "weight"), sizeText(file.size()))}};
}

Program readData(const Bytes& file, const std::filesystem::path& path)
{
    if (!file.holdsAt(4, "FT01FH01"))
        throw Error("this data file has an unknown header. This version of passlens reads FT01 with FH01");
    const auto source = std::make_shared<Source>();
    source->path = std::filesystem::absolute(path);
    source->format = "ptd";
    source->isFragment = true;
    source->producer = "ExecuTorch, format FT01";
    source->file = file;
    // The header sits inside the FlatBuffer, whose offsets count from the start of the file.
    const Bytes stated = file.part(file.number<std::uint64_t>(16), file.number<std::uint64_t>(24));
    const std::uint64_t base = file.number<std::uint64_t>(32);
    source->index = file.part(0, stated.offset() + stated.size());
    if (source->index.size() > pte::Budget::maximum)
        throw Error("the index of this data file has {}, and the limit is {}", sizeText(source->index.size()),
                    sizeText(pte::Budget::maximum));
    IndexReader(*source, std::min(base, file.size())).read(source->index.read());
    Program program = graphOfItems(*source);
    program.source = source;
    return program;
}

} // namespace ptd

void readPtd(const std::filesystem::path& path, const OpenOptions&, const StageSink& sink)
{
    sink({path.filename().string(), ptd::readData(Bytes(path), path)});
}

} // namespace passlens

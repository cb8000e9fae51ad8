// One walk over a spec's FlatBuffer gives both its values and the meaning of its bytes.

#include "engine/specs/reading.h"

#include "engine/specs/flatbuffer.h"
#include "engine/specs/spec.h"
#include "engine/support/error.h"
#include "engine/support/json.h"
#include "engine/support/text.h"

namespace passlens {
namespace {

class SpecWalker {
public:
    SpecWalker(const SpecKind& kind, std::string_view bytes)
        : m_kind(kind)
        , m_bytes(bytes)
        , m_header(kind.identifier.empty() ? 4 : 8)
    {
    }

    SpecReading read() &&
    {
        const std::size_t table = bits(0, 4);
        note({0, 4, fmt::format("root table: 0x{:02x}", table)});
        note({4, m_header - 4, fmt::format("identifier \"{}\"", m_kind.identifier)});
        m_reading.root = readTable(m_kind.root, "", table, {});
        // Last, since the verifier for reflected schemas follows some offsets before it checks them.
        require(flatbuffer::verify(m_kind, m_bytes));
        return std::move(m_reading);
    }

private:
    static void require(bool holds)
    {
        if (!holds)
            throw Error("the spec is damaged or cut short: its offsets do not fit the file");
    }

    std::uint64_t bits(std::size_t offset, std::size_t size) const
    {
        require(offset <= m_bytes.size() && size <= m_bytes.size() - offset);
        std::uint64_t result = 0;
        for (std::size_t i = 0; i < size; ++i)
            result |= std::uint64_t{static_cast<unsigned char>(m_bytes[offset + i])} << (8 * i);
        return result;
    }

    /// Offsets may lead to the same part many times, so what is read is counted and not only the file's size.
    void note(ByteRange range)
    {
        m_bytesRead += range.size;
        if (m_reading.ranges.size() == SpecReading::maxParts || m_bytesRead > 2 * Spec::maxFileSize)
            throw Error("the spec holds too much: the limits are {} parts and {} MiB", SpecReading::maxParts,
                        Spec::maxFileSize >> 20);
        m_reading.ranges.push_back(std::move(range));
    }

    /// Besides keeping reads inside the buffer, the checks here keep a table and its vtable apart.
    SpecValue readTable(const SpecField& field, const std::string& path, std::size_t table,
                        std::optional<std::size_t> index)
    {
        const std::size_t vtable = table - static_cast<std::int32_t>(bits(table, 4));
        const std::size_t vtableSize = bits(vtable, 2);
        const std::size_t tableSize = bits(vtable + 2, 2);
        require(table >= m_header && vtable >= m_header && vtableSize >= 4 && vtableSize % 2 == 0);
        require(tableSize >= 4 && table + tableSize <= m_bytes.size());
        require(vtable + vtableSize <= table || table + tableSize <= vtable);
        const std::string owner = path.empty() ? "" : std::string(lastPart(path, '.')) + ": ";
        note({vtable, 2, fmt::format("{}vtable size: {}", owner, vtableSize), index});
        note({vtable + 2, 2, fmt::format("{}table size: {}", owner, tableSize), index});
        note({table, 4, fmt::format("{}its vtable: 0x{:02x}", owner, vtable), index});

        SpecValue value{.isSet = true};
        const std::size_t slots = (vtableSize - 4) / 2;
        for (std::size_t slot = 0; slot < std::max(slots, field.children.size()); ++slot) {
            const auto childIndex = slot < field.children.size() ? std::optional(field.children[slot]) : std::nullopt;
            const SpecField* child = childIndex ? &m_kind.fields[*childIndex] : nullptr;
            const std::string name = child ? child->name : fmt::format("unknown field {}", slot);
            const std::size_t offset = slot < slots ? bits(vtable + 4 + 2 * slot, 2) : 0;
            require(offset == 0 || (offset >= 4 && offset + (child ? child->size : 1) <= tableSize));
            if (slot < slots)
                note({vtable + 4 + 2 * slot, 2,
                      offset ? fmt::format("{} at table + {}", name, offset) : name + " left out", childIndex});
            if (child && offset) {
                value.items.push_back(readValue(*childIndex, childPath(path, name), table + offset));
            } else if (child) {
                value.items.push_back({child->isNumber(), child->defaultValue});
                m_reading.oddities += !child->isNumber() && !child->isRemovable;
            } else if (offset) {
                note({table + offset, tableSize - offset, name}); // cut short by the next range
                m_reading.unknownFields.push_back(fmt::format("slot {}{}{}", slot, path.empty() ? "" : " of ", path));
                ++m_reading.oddities;
            }
        }
        return value;
    }

    SpecValue readValue(std::size_t index, const std::string& path, std::size_t offset)
    {
        const SpecField& field = m_kind.fields[index];
        const std::string_view name = lastPart(path, '.');
        SpecValue value{.isSet = true};
        if (field.isNumber()) {
            const std::size_t spare = field.min < 0 ? 64 - 8 * field.size : 0;
            value.number = static_cast<std::int64_t>(bits(offset, field.size) << spare) >> spare;
            note({offset, field.size, fmt::format("{} = {}", name, field.text(value.number)), index});
            m_reading.offsets[path] = offset;
            m_reading.oddities += !field.choices.empty() && !field.choice(value.number);
            return value;
        }
        const std::size_t start = offset + bits(offset, 4);
        note({offset, 4, fmt::format("{}: 0x{:02x}", name, start), index});
        if (field.type == SpecField::Type::Table)
            return readTable(field, path, start, index);

        const std::size_t length = bits(start, 4);
        note({start, 4, fmt::format("{}: length {}", name, length), index});
        if (field.type == SpecField::Type::Text) {
            require(bits(start + 4 + length, 1) == 0);
            value.text = m_bytes.substr(start + 4, length);
            if (!json::isUtf8(value.text))
                throw Error("the spec is damaged: {} is not UTF-8 text", path);
            note({start + 4, length + 1, fmt::format("{} = \"{}\"", name, elided(value.text, 200)), index});
            return value;
        }
        const std::size_t item = field.children[0];
        for (std::size_t i = 0; i < length; ++i)
            value.items.push_back(
                readValue(item, childPath(path, std::to_string(i)), start + 4 + i * m_kind.fields[item].size));
        return value;
    }

    const SpecKind& m_kind;
    std::string_view m_bytes;
    std::size_t m_header;
    std::size_t m_bytesRead = 0;
    SpecReading m_reading;
};

} // namespace

SpecReading readSpec(const SpecKind& kind, std::string_view bytes)
{
    return SpecWalker(kind, bytes).read();
}

} // namespace passlens

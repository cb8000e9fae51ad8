#pragma once

#include "engine/graph/argument.h"
#include "engine/graph/costs.h"
#include "engine/support/bytes.h"
#include "engine/support/error.h"

#include <pte_program_generated.h>

#include <algorithm>

/// Safe access to a program that has passed the verifier, which checks offsets but not positions or missing parts.
namespace passlens::pte {

template <typename T>
std::size_t sizeOf(const flatbuffers::Vector<T>* items)
{
    return items ? items->size() : 0;
}

/// The root table of a FlatBuffer whose offset stands at `start`, or null unless all of it verifies.
template <typename Root>
const Root* verifiedRoot(std::string_view bytes, std::size_t start = 0)
{
    constexpr flatbuffers::uoffset_t maxDepth = 16;
    constexpr std::size_t mostTables = 32 << 20;
    if (bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE)
        return nullptr;
    flatbuffers::Verifier verifier(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size(), maxDepth,
                                   std::min(bytes.size() / 4, mostTables));
    const std::size_t offset = verifier.VerifyOffset(start);
    const auto* root = offset == 0 ? nullptr : reinterpret_cast<const Root*>(bytes.data() + start + offset);
    return root && root->Verify(verifier) ? root : nullptr;
}

/// Where a vector's bytes are in `file`, given that `buffer` was read from the start of `file`.
Bytes bytesOf(const flatbuffers::Vector<std::uint8_t>* vector, std::string_view buffer, const Bytes& file);
/// From c10::ScalarType. The quantized and bit types have no number in a `.pt2`, and so no DType.
DType dtypeOfScalarType(int scalarType);

/// Throws Error if there is no such item.
template <typename T>
auto itemAt(const flatbuffers::Vector<T>* items, std::int64_t position, std::string_view what)
{
    if (position < 0 || position >= static_cast<std::int64_t>(sizeOf(items)))
        throw Error("the program is damaged: it refers to {} {}, and there are {}", what, position, sizeOf(items));
    return items->Get(position);
}

/// Bounds the work of reading. A FlatBuffer may refer to one part any number of times, so a tiny file could otherwise
/// stand for a huge program. Whatever is read is paid for, each time, with about the bytes that it takes in the file.
class Budget {
public:
    static constexpr std::size_t maximum = std::size_t{128} << 20;

    explicit Budget(std::size_t fileSize)
        : m_left(std::min(4 * fileSize + (1 << 20), maximum))
    {
    }

    void spend(std::size_t bytes)
    {
        if (bytes > m_left)
            throw Error("the program describes too much: the limit for instructions and values is four times the "
                        "size of its FlatBuffer, and {} MiB",
                        maximum >> 20);
        m_left -= bytes;
    }

    /// As text, with any bytes that are not UTF-8 replaced.
    std::string text(const flatbuffers::String* string);

    /// The items of a vector, which may be absent.
    template <typename T>
    auto items(const flatbuffers::Vector<T>* vector)
    {
        constexpr std::size_t perItem = 8;
        spend(perItem * sizeOf(vector));
        std::vector<std::remove_cv_t<decltype(vector->Get(0))>> result(sizeOf(vector));
        for (std::size_t i = 0; i < result.size(); ++i)
            result[i] = itemOf(*vector, i);
        return result;
    }

    /// A contiguous tensor.
    template <typename T>
    ValuePtr tensor(DType dtype, const flatbuffers::Vector<T>* sizes)
    {
        spend(32 + 16 * sizeOf(sizes));
        const std::vector<T> given = items(sizes);
        return Value::tensor(dtype, std::vector<std::int64_t>(given.begin(), given.end()));
    }

    /// A list of numbers, each as an `As`.
    template <typename As, typename T>
    Argument list(const flatbuffers::Vector<T>* values)
    {
        std::vector<Argument> all;
        for (const auto value : items(values))
            all.emplace_back(static_cast<As>(value));
        return Argument::list(std::move(all));
    }

    /// The verifier checks that a vector is aligned to 4 bytes, whatever its items.
    template <typename T>
    static auto itemOf(const flatbuffers::Vector<T>& vector, std::size_t position)
    {
        if constexpr (std::is_arithmetic_v<T>) {
            T item{};
            std::memcpy(&item, vector.Data() + position * sizeof item, sizeof item);
            return flatbuffers::EndianScalar(item);
        } else {
            return vector.Get(position);
        }
    }

private:
    std::size_t m_left;
};

} // namespace passlens::pte

#pragma once

#include "engine/specs/spec_kind.h"

#include <filesystem>

namespace passlens {

/// The options that a backend's compiler is given. A plain value: copy it to keep an earlier state.
class Spec {
public:
    static constexpr std::size_t maxFileSize = std::size_t{1} << 20;

    /// With every field at its default.
    explicit Spec(const SpecKind& kind = specKinds().front());
    /// Both throw Error if the bytes are no spec of a known kind, or are damaged. open() names the file.
    static Spec decode(std::string_view bytes);
    static Spec open(const std::filesystem::path& path);

    const SpecKind& kind() const { return *m_kind; }
    /// `field` is a position in kind().fields.
    std::int64_t value(std::size_t field) const { return m_values[field]; }
    void setValue(std::size_t field, std::int64_t value) { m_values[field] = value; }
    /// Sets a field from a choice's name, in any case, or from a number. Throws Error for anything else.
    void set(std::string_view fieldName, std::string_view text);

    /// The bytes that the vendor's generator gives. A file with fields from a newer schema is patched instead, which
    /// keeps them; where that cannot be done, warnings() says that they are lost.
    std::string encode() const;
    std::vector<std::string> warnings() const;
    /// The options by the schema's field names, with choices by name.
    std::string json() const;
    /// Python that makes the same spec.
    std::string python() const;

    bool operator==(const Spec&) const = default;

private:
    /// Whether the file that was read has a place for every value that it needs.
    bool canPatch() const;

    const SpecKind* m_kind;
    std::vector<std::int64_t> m_values;
    std::string m_newerFile; ///< what was read, if it has fields that the schema lacks
};

} // namespace passlens

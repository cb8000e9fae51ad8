#pragma once

#include "engine/specs/spec_value.h"

#include <filesystem>
#include <optional>

namespace passlens {

/// The options that a backend's compiler is given. A plain value: copy it to keep an earlier state.
class Spec {
public:
    static constexpr std::size_t maxFileSize = std::size_t{1} << 20;

    /// As the vendor's generator makes it, but for no chipset.
    explicit Spec(const SpecKind& kind = specKinds().front());
    /// The same for a chipset of any vendor, named in any case. Throws Error, listing the known ones.
    static Spec forChipset(std::string_view name);

    /// These throw Error if the bytes are no spec of a known kind, or are damaged. open() names the file.
    static Spec decode(std::string_view bytes);
    static Spec decode(std::string_view bytes, const SpecKind& kind);
    static Spec open(const std::filesystem::path& path);
    /// The kind of spec that a file holds, whole or with a telling identifier. Null for any other file.
    static const SpecKind* kindOfFile(const std::filesystem::path& path);

    /// One of specKinds(), or one of their earlier layouts.
    const SpecKind& kind() const { return *m_kind; }
    /// Its name, or its number if that is unknown. Empty while none is chosen.
    std::string chipset() const;
    /// That one, and the others in a list of targets.
    std::vector<std::string> chipsets() const;
    std::vector<SpecEntry> entries() const { return entriesOf(kind(), m_root); }

    /// `field` is a position in kind().fields, of an integer outside any list.
    std::int64_t value(std::size_t field) const;

    /// Sets the field at a path like "soc_info.soc_model", and those that the vendor's generator derives from it.
    /// A choice is given by its name in any case, or by number. "{}" makes a table, "[]" empties a list, and "null"
    /// removes either. The position after a list's end adds an item. Throws Error, and then nothing has changed.
    void set(std::string_view path, std::string_view text);
    /// The same for "PATH=VALUE".
    void set(std::string_view setting);
    /// These take the path that entries() gives for a list, and for an item of one.
    void addItem(std::string_view list);
    void removeItem(std::string_view path);

    /// The bytes that the vendor's generator gives. A file with fields from a newer schema is patched instead, which
    /// keeps them; where that cannot be done, warnings() says that they are lost.
    std::string encode() const;
    std::vector<std::string> warnings() const;
    /// The options by the schema's field names, with choices by name.
    std::string json() const { return jsonOf(kind(), kind().root, m_root).str(); }
    /// Python that makes the same spec.
    std::string python() const;

    bool operator==(const Spec&) const = default;

private:
    struct Place {
        const SpecField* field;
        SpecValue* value;
    };

    /// Takes the values of `edited`, unless its bytes would be past the limits of what can be read.
    void adopt(Spec edited);
    /// Makes the tables on the way.
    Place reach(std::string_view path);
    void assign(std::string_view path, std::string_view text);
    void applyConsequences(std::string_view setting);
    /// The file that was read with today's values written into it, if it has a place for each.
    std::optional<std::string> patched() const;

    const SpecKind* m_kind;
    SpecValue m_root;
    std::string m_newerFile; ///< what was read, if it has fields that the schema lacks
};

/// Two digits for each byte.
std::string hexText(std::string_view bytes);

} // namespace passlens

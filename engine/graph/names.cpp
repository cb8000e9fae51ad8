#include "engine/graph/names.h"

#include "engine/support/text.h"

#include <cctype>
#include <charconv>

namespace passlens {

std::string Names::claim(std::string_view wanted)
{
    std::string_view base = wanted;
    std::uint64_t number = 0;
    const std::string_view digits = lastPart(wanted, '_');
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    const bool numbered =
        error == std::errc() && end == digits.data() + digits.size() && digits.size() + 1 < wanted.size();
    if (numbered)
        base.remove_suffix(digits.size() + 1);

    std::uint64_t& last = m_lastNumber[std::string(base)];
    std::string name(wanted);
    if (m_used.insert(name).second) {
        last = numbered ? number : last;
        return name;
    }
    do
        name = std::string(base) + "_" + std::to_string(++last);
    while (!m_used.insert(name).second);
    return name;
}

std::string Names::claimFor(std::string_view target)
{
    // Python's __name__ of an operator is "name.overload", and of anything else the last part.
    constexpr std::string_view operators = "torch.ops.";
    const std::string_view function =
        target.starts_with(operators) ? target.substr(target.find('.', operators.size()) + 1) : lastPart(target, '.');

    std::string name;
    unsigned char previous = 0;
    for (const unsigned char letter : function) {
        if (std::isupper(letter) && std::islower(previous))
            name += '_';
        name += std::isalnum(letter) ? static_cast<char>(std::tolower(letter)) : '_';
        previous = letter;
    }
    return claim(name);
}

} // namespace passlens

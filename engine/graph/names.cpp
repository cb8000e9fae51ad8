#include "engine/graph/names.h"

#include "engine/support/text.h"

#include <algorithm>
#include <cctype>

namespace passlens {

namespace {

/// "add_2" is "add" and 2. A name without a number, or with one that starts with a zero, is its own number 0.
std::pair<std::string, std::uint64_t> baseAndNumber(std::string_view name)
{
    const std::string_view digits = lastPart(name, '_');
    const std::uint64_t number = numberIn<std::uint64_t>(digits).value_or(0);
    if (number == 0 || digits.size() + 1 >= name.size() || digits[0] == '0')
        return {std::string(name), 0};
    return {std::string(name.substr(0, name.size() - digits.size() - 1)), number};
}

} // namespace

bool Names::Family::take(std::uint64_t number)
{
    const auto place = std::ranges::lower_bound(numbers, number);
    if (place != numbers.end() && *place == number)
        return false;
    numbers.insert(place, number);
    last = number > 0 ? number : last;
    return true;
}

void Names::reserve(std::string_view name)
{
    const auto [base, number] = baseAndNumber(name);
    m_families[base].take(number);
}

std::string Names::claim(std::string_view wanted)
{
    const auto [base, number] = baseAndNumber(wanted);
    Family& family = m_families[base];
    if (family.take(number))
        return std::string(wanted);
    while (!family.take(family.last + 1))
        ++family.last;
    return base + "_" + std::to_string(family.last);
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

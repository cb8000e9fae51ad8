#pragma once

#include <string_view>
#include <utility>
#include <vector>

/// What reading and writing the schema's `Argument` union have to agree on.
namespace passlens::pt2 {

// By their numbers in the schema.
inline const std::vector<std::string_view> layouts = {"",
                                                      "torch.sparse_coo",
                                                      "torch.sparse_csr",
                                                      "torch.sparse_csc",
                                                      "torch.sparse_bsr",
                                                      "torch.sparse_bsc",
                                                      "torch._mkldnn",
                                                      "torch.strided"};
inline const std::vector<std::string_view> memoryFormats = {"", "torch.contiguous_format", "torch.channels_last",
                                                            "torch.channels_last_3d", "torch.preserve_format"};

inline constexpr std::string_view operatorPrefix = "torch.ops.";

/// The arms that hold a list, with the arm as which each item is read.
inline constexpr std::pair<std::string_view, std::string_view> listArms[] = {
    {"as_ints", "as_int"},
    {"as_tensors", "as_tensor"},
    {"as_sym_ints", "as_sym_int"},
    {"as_floats", "as_float"},
    {"as_bools", "as_bool"},
    {"as_strings", "as_string"},
    {"as_sym_bools", "as_sym_bool"},
    {"as_sym_floats", "as_sym_float"},
    {"as_optional_tensors", "as_optional_tensor"},
    {"as_nested_tensors", "as_tensors"},
    {"as_int_lists", "as_ints"},
    {"as_float_lists", "as_floats"},
};

} // namespace passlens::pt2

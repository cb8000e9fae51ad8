// A further vendor takes a schema in schemas/ and an entry here.

#include "engine/specs/flatbuffer.h"
#include "engine/support/embedded.h"

namespace passlens {
namespace {

constexpr char samsungRecipe[] = R"(from executorch.backends.samsung.serialization.compile_options import (
    gen_samsung_backend_compile_spec,
)

spec = gen_samsung_backend_compile_spec(
    "{}"
)
)";

constexpr char samsungRecipeWithOptions[] = R"(from executorch.backends.samsung.serialization import compile_options

spec = compile_options.gen_samsung_backend_compile_spec(
    "{}",
    compile_options.PerformanceMode.{},
    compile_options.WeightSharingFlag.{},
)
)";

std::string qualcommRecipe(const std::string& usesFloat16)
{
    return R"(from executorch.backends.qualcomm.utils import utils

[spec] = utils.generate_qnn_executorch_compiler_spec(
    utils.QcomChipset.{},
    utils.generate_htp_compiler_spec(use_fp16=)"
           + usesFloat16 + "),\n)\n";
}

} // namespace

const std::vector<SpecKind>& specKinds()
{
    static const std::vector<SpecKind> kinds = {
        flatbuffer::described(
            {.key = "enn_compile_options",
             .target = "enn",
             .vendor = "Samsung",
             .title = "Samsung Exynos (ENN)",
             .chipsetField = "chipset",
             .recipes = {{samsungRecipe}, {samsungRecipeWithOptions, "", {"perf_mode", "weight_sharing_flag"}}},
             .schema = embeddedFile("enn_options.bfbs")}),
        flatbuffer::described({.key = "qnn_compile_spec",
                               .target = "qnn",
                               .vendor = "Qualcomm",
                               .title = "Qualcomm (QNN)",
                               .chipsetField = "soc_info.soc_model",
                               .recipes = {{qualcommRecipe("False")},
                                           {qualcommRecipe("True"), "backend_options.htp_options.precision=kHtpFp16"}},
                               .consequences = embeddedFile("qnn_options.tsv"),
                               .earlierRoots = {"qnn_option.OptionsWithGraphNames", "qnn_option.OptionsWithGraphName",
                                                "qnn_option.OptionsWithDumpPath"},
                               .schema = embeddedFile("qnn_options.bfbs")}),
    };
    return kinds;
}

} // namespace passlens

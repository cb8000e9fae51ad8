#include "app/usage/usage.h"
#include "engine/support/registered.h"

namespace passlens::cli {

static Usage program()
{
    return {.name = "passlens-cli",
            .description = "passlens shows what export passes do to a PyTorch model.",
            .commands =
                {
                    PASSLENS_REGISTERED(Usage, explainCommand), //
                    PASSLENS_REGISTERED(Usage, infoCommand), //
                    PASSLENS_REGISTERED(Usage, printCommand), //
                    PASSLENS_REGISTERED(Usage, passesCommand), //
                    PASSLENS_REGISTERED(Usage, runCommand), //
                    PASSLENS_REGISTERED(Usage, diffCommand), //
                    PASSLENS_REGISTERED(Usage, checkCommand), //
                    PASSLENS_REGISTERED(Usage, stepsCommand), //
                    PASSLENS_REGISTERED(Usage, historyCommand), //
                    PASSLENS_REGISTERED(Usage, renderCommand), //
                    PASSLENS_REGISTERED(Usage, specCommand), //
                },
            .footer = "Examples:\n"
                      "  passlens-cli explain run.passlens\n"
                      "  passlens-cli explain model.pte run.etdp model.etrecord\n"
                      "  passlens-cli run model.pt2 --passes replace-arange-args -o fixed.pt2\n"
                      "  passlens-cli render model.pt2 --passes replace-arange-args -o changes.svg\n"
                      "  passlens-cli diff before.txt after.txt --report changes.html\n"
                      "  passlens-cli check model.pt2 --target enn\n"
                      "  passlens-cli spec encode --chipset E9965 -o options.eeto\n\n"
                      "The exit code is 0 for success, 1 where diff finds differences or check finds errors,\n"
                      "and 2 for bad input or usage."};
}

} // namespace passlens::cli

int main(int argc, char** argv)
{
    return passlens::runProgram(passlens::cli::program(), {argv + 1, argv + argc});
}

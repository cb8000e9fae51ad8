// The one file that sees CLI11, whose header is slow to compile.

#include "app/cli/commands.h"
#include "app/cli/terminal.h"
#include "app/usage/usage.h"

#include <CLI/CLI.hpp>

namespace {

using namespace passlens;

constexpr int badInput = 2;

Usage usageOf(const CLI::App& app)
{
    Usage usage{app.get_name(), app.get_description(), app.get_footer()};
    for (const CLI::Option* option : app.get_options()) {
        std::vector<std::string> flags;
        for (const std::string& name : option->get_snames())
            flags.push_back("-" + name);
        for (const std::string& name : option->get_lnames())
            flags.push_back("--" + name);
        std::string value = flags.empty() ? option->get_name() : option->get_type_name();
        if (const std::size_t brace = value.find('{'); brace != std::string::npos) { // "TEXT:{a,b}", from IsMember
            value = value.substr(brace + 1, value.find('}') - brace - 1);
            std::ranges::replace(value, ',', '|');
        }
        usage.options.push_back({flags, value, option->get_description(), option->get_required()});
    }
    for (const CLI::App* command : app.get_subcommands({}))
        usage.commands.push_back(usageOf(*command));
    return usage;
}

class CommandLine {
public:
    CommandLine()
    {
        m_app.set_version_flag("--version", "passlens " PASSLENS_VERSION);
        m_app.require_subcommand(1);
        m_app.footer("Examples:\n"
                     "  passlens-cli run model.pt2 --passes replace-arange-args -o fixed.pt2\n"
                     "  passlens-cli render model.pt2 --passes replace-arange-args -o changes.svg\n"
                     "  passlens-cli diff before.txt after.txt --report changes.html\n"
                     "  passlens-cli check model.pt2 --target enn\n"
                     "  passlens-cli spec encode --chipset E9965 -o options.eeto\n\n"
                     "The exit code is 0 for success, 1 where diff finds differences or check finds errors,\n"
                     "and 2 for bad input or usage.");

        addModel(command(m_app, "info", "Summarize a model: its graphs, inputs, outputs and operators", cli::info));

        CLI::App& print = command(m_app, "print", "Print a graph as PyTorch does", cli::print);
        addModel(print);
        print.add_option("--graph", m_request.graph, "A nested graph, as `info` lists them")->type_name("NAME");
        addPasses(print);

        command(m_app, "passes", "List the passes and their options", cli::passes);

        CLI::App& run = command(m_app, "run", "Run passes, explain each step, and save the result", cli::run);
        addModel(run);
        addPasses(run).required();
        addOutput(run, "Save the rewritten model", "OUT.pt2");
        addReport(run);

        CLI::App& diff = command(m_app, "diff", "Compare two graphs by structure, whatever their nodes are called",
                                 [this](const cli::Request& request) { m_exitCode = cli::diff(request) ? 1 : 0; });
        addModel(diff);
        diff.add_option("OTHER", m_request.otherFile, "The later graph. Without it, the first and last graphs in FILE")
            ->type_name("");
        addReport(diff);

        CLI::App& check = command(m_app, "check", "Predict what a chipset will do with a model",
                                  [this](const cli::Request& request) { m_exitCode = cli::check(request) ? 1 : 0; });
        addModel(check);
        addTarget(check);
        addPasses(check);
        check.add_option("--fail-on", m_request.failOn, "The least finding that gives exit code 1; error by default")
            ->check(CLI::IsMember({"error", "warning", "note"}).description(""))
            ->type_name("error|warning|note");
        addCount(check, "--max-partitions", m_request.maxPartitions, "Give exit code 1 for more partitions than this");
        check.add_flag("--all", m_request.showsAll, "Print each of the findings that repeat");

        CLI::App& steps = command(m_app, "steps", "Show what each pass did in a recording or a log", cli::run);
        addModel(steps);
        addReport(steps);

        CLI::App& history =
            command(m_app, "history", "Tell which pass made a node, from what, and which changed it", cli::history);
        addModel(history);
        history.add_option("NODE", m_request.node, "Its name at any step")->type_name("")->required();
        history.add_option("--graph", m_request.graph, "The nested graph that holds it")->type_name("NAME");
        addPassList(history);

        CLI::App& render =
            command(m_app, "render", "Draw the graph before and after, with changes marked", cli::render);
        addModel(render);
        addPasses(render);
        addTarget(render);
        addOutput(render, "The picture, as .svg or .dot", "OUT.svg").required();
        render.add_flag("--unfold", m_request.unfold, "Open every group");
        render.add_flag("--changes-only", m_request.changesOnly, "Draw only rewritten nodes and their neighbours");
        render.add_flag("--dark", m_request.dark, "Use the dark theme");

        CLI::App& spec = *m_app.add_subcommand("spec", "Write or read a compile spec")->require_subcommand(1);
        spec.footer("");
        CLI::App& encode = command(spec, "encode", "Write the compile spec for a chipset", cli::encodeSpec);
        encode.add_option("--chipset", m_request.chipset, "Such as E9965 or SM8650, in any case")
            ->type_name("NAME")
            ->required();
        addSettings(encode, "Set a field, by a path like soc_info.htp_info.htp_arch", "FIELD=VALUE");
        addOutput(encode, "The file to write", "OUT.eeto").required();
        CLI::App& decode = command(spec, "decode", "Show the options in a compile spec", cli::decodeSpec);
        decode.add_option("FILE", m_request.file, "A spec of Samsung or Qualcomm")->type_name("")->required();
    }

    int execute(int argc, char** argv)
    {
        if (const std::optional<int> code = describeSelf(usageOf(m_app), argc, argv))
            return *code;
        try {
            m_app.parse(argc, argv);
        } catch (const CLI::ParseError& error) {
            return m_app.exit(error) == 0 ? 0 : badInput;
        }
        if (std::fflush(stdout) != 0)
            throw std::runtime_error("cannot write to standard output");
        return m_exitCode;
    }

private:
    CLI::App& command(CLI::App& parent, const char* name, const char* description,
                      const std::function<void(const cli::Request&)>& action)
    {
        CLI::App& added = *parent.add_subcommand(name, description);
        added.footer("");
        added.add_flag("--json", m_request.json, "Print the result as JSON");
        added.callback([this, action] { action(m_request); });
        return added;
    }

    void addModel(CLI::App& app)
    {
        app.add_option("FILE", m_request.file,
                       "A .pt2, .pte, ETRecord, recording or printed graph; - is standard input")
            ->type_name("")
            ->required();
        app.add_option("--model", m_request.model, "Which model, method or recorded track of the file")
            ->type_name("NAME");
    }

    void addReport(CLI::App& app)
    {
        app.add_option("--report", m_request.report, "Write one page with the steps, pictures and findings")
            ->type_name("OUT.html");
    }

    CLI::Option& addPassList(CLI::App& app)
    {
        CLI::Option* passes = app.add_option("--passes", m_request.passes, "The passes to run, in order: see `passes`");
        addSettings(app, "Set an option of a pass", "PASS.OPTION=VALUE");
        return *passes->delimiter(',')->allow_extra_args(false)->type_name("A,B");
    }

    CLI::Option& addPasses(CLI::App& app)
    {
        addCount(app, "--stop-after", m_request.stopAfter, "Stop after this many steps; 0 is the model as it was read");
        return addPassList(app);
    }

    static void addCount(CLI::App& app, const char* name, std::optional<std::size_t>& count, const char* description)
    {
        app.add_option_function<std::size_t>(
               name, [&count](std::size_t given) { count = given; }, description)
            ->type_name("N")
            ->check(CLI::Range(0, std::numeric_limits<int>::max()).description(""));
    }

    void addTarget(CLI::App& app)
    {
        app.add_option("--target", m_request.target, "enn for Samsung, qnn for Qualcomm, or static for fixed shapes")
            ->type_name("enn|qnn|static");
        app.add_option("--chipset", m_request.chipset, "Such as E9965 or SM8650, which also gives the target")
            ->type_name("NAME");
        app.add_option("--executorch", m_request.release, "The release whose backend to predict: 1.4 or 1.5 for enn")
            ->type_name("VERSION");
    }

    void addSettings(CLI::App& app, const char* description, const char* form)
    {
        app.add_option("--set", m_request.settings, description)->allow_extra_args(false)->type_name(form);
    }

    CLI::Option& addOutput(CLI::App& app, const char* description, const char* form)
    {
        return *app.add_option("-o,--output", m_request.output, description)->type_name(form);
    }

    CLI::App m_app{"passlens shows what export passes do to a PyTorch model.", "passlens-cli"};
    cli::Request m_request;
    int m_exitCode = 0;
};

} // namespace

int main(int argc, char** argv)
{
    try {
        return CommandLine().execute(argc, argv);
    } catch (const std::logic_error& error) {
        cli::complain(std::string("internal error: ") + error.what());
    } catch (const std::exception& error) {
        cli::complain(error.what());
    }
    return badInput;
}

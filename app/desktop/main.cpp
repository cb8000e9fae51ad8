#include "app/usage/usage.h"
#include "engine/support/error.h"
#include "engine/support/files.h"
#include "widgets/core/convert.h"
#include "widgets/window/main_window.h"
#include "widgets/window/preferences.h"
#include "widgets/window/samples.h"
#include "widgets/window/target_chooser.h"

#include <QApplication>
#include <QBuffer>
#include <QCommandLineParser>

namespace {

using namespace passlens;

constexpr int badInput = 2;

int complain(const QString& message)
{
    fmt::print(stderr, "passlens: {}\n", message.toStdString());
    return badInput;
}

Usage usage()
{
    return {
        .name = "passlens",
        .description = "Shows what export passes do to a PyTorch model. For scripts, see passlens-cli.",
        .footer = "  passlens model.pt2 --passes replace-arange-args\n"
                  "  passlens before.pt2 after.pt2 --screenshot changes.png\n"
                  "The exit code is 0 for success, and 2 for bad input or usage.",
        .options =
            {
                {{}, "FILE", "A .pt2, .pte, ETRecord, recording, printed graph or compile spec."},
                {{}, "OTHER", "A second graph, to compare with the first."},
                {{"--passes"}, "A,B", "The passes to run, in order."},
                {{"--set"}, "PASS.OPTION=VALUE", "Set an option of a pass."},
                {{"--target"}, "enn|qnn|static", "What to check against. The name of a chipset works too."},
                {{"--model"}, "NAME", "Which model, method or recorded track of the file."},
                {{"--theme"}, "system|light|dark", "The colours, for this run."},
                {{"--screenshot"}, "OUT.png", "Save the window once the graph is drawn, and exit."},
                {{"-h", "--help"}, "", "Show this help."},
                {{"--version"}, "", "Show the version."},
            },
    };
}

void declareOptions(QCommandLineParser& parser, const Usage& program)
{
    parser.setApplicationDescription(toQt(program.description));
    for (const Usage::Option& option : program.options) {
        QStringList names;
        for (const std::string& flag : option.flags)
            names << toQt(flag.substr(flag.find_first_not_of('-')));
        if (names.isEmpty())
            parser.addPositionalArgument(toQt(option.value), toQt(option.description), toQt("[" + option.value + "]"));
        else
            parser.addOption({names, toQt(option.description), toQt(option.value)});
    }
}

Pipeline pipelineOf(const QCommandLineParser& parser)
{
    const auto toStd = [](const QStringList& list) {
        std::vector<std::string> result;
        for (const QString& item : list)
            result.push_back(item.toStdString());
        return result;
    };
    return Pipeline::parse(toStd(parser.values("passes").join(',').split(',')), toStd(parser.values("set")));
}

int takeScreenshot(MainWindow& window, const QString& path, const QString& failure)
{
    do
        QCoreApplication::processEvents(window.isBusy() ? QEventLoop::WaitForMoreEvents : QEventLoop::AllEvents);
    while (window.isBusy());
    QCoreApplication::processEvents();
    if (!failure.isEmpty())
        return complain(failure);
    QBuffer png;
    constexpr int quickCompression = 85;
    window.grab().save(&png, "PNG", quickCompression);
    saveFile(toPath(path), png.data().toStdString());
    return 0;
}

int run(const QCommandLineParser& parser)
{
    const QStringList files = parser.positionalArguments();
    const auto theme =
        parser.isSet("theme") ? preferences::themeModeNamed(parser.value("theme")) : preferences::themeMode();
    if (!theme)
        throw Error("--theme should be system, light or dark");
    QStringList models = files;
    models.removeIf(MainWindow::isSpec);

    Document document;
    const Pipeline pipeline = pipelineOf(parser);
    if (!pipeline.passes.empty() && models.size() != 1)
        throw Error("--passes needs one model to run on");
    if (!models.isEmpty())
        document.open(models, pipeline, parser.value("model").toStdString());

    Theme::instance().setMode(*theme);
    MainWindow window(document);
    QString failure;
    QObject::connect(&window, &MainWindow::failed, [&](const QString& message) { failure = message; });
    for (const QString& file : files) {
        if (MainWindow::isSpec(file))
            window.openSpec(file);
    }
    if (parser.isSet("target"))
        window.targetChooser().choose(parser.value("target"));
    if (files.isEmpty() && preferences::isFirstRun())
        window.openSample(samples().front());
    window.show();
    return parser.isSet("screenshot") ? takeScreenshot(window, parser.value("screenshot"), failure)
                                      : QApplication::exec();
}

bool hasDisplay()
{
#if defined(Q_OS_UNIX) && !defined(Q_OS_DARWIN)
    return !(qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY")
             && qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM"));
#else
    return true;
#endif
}

} // namespace

int main(int argc, char** argv)
{
    if (const std::optional<int> code = describeSelf(usage(), argc, argv))
        return *code;

    // Without a display Qt would abort, even before --help and --screenshot, which need none.
    const bool isHeadless = !hasDisplay();
    if (isHeadless)
        qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    QApplication::setApplicationName("passlens");
    QApplication::setApplicationDisplayName("passlens");
    QApplication::setDesktopFileName("passlens"); // by which Wayland finds the icon
    QApplication::setApplicationVersion(PASSLENS_VERSION);

    QCommandLineParser parser;
    declareOptions(parser, usage());
    if (!parser.parse(QApplication::arguments()))
        return complain(parser.errorText());
    if (parser.isSet("help"))
        parser.showHelp();
    if (parser.isSet("version"))
        parser.showVersion();
    if (isHeadless && !parser.isSet("screenshot"))
        return complain("there is no display. Use passlens-cli, or --screenshot");
    try {
        return run(parser);
    } catch (const std::exception& error) {
        return complain(toQt(error.what()));
    }
}

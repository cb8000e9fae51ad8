#include "engine/load/companions.h"

#include "engine/diff/chain.h"
#include "engine/load/agreement.h"
#include "engine/load/emitted.h"
#include "engine/load/runs.h"

#include <algorithm>
#include <utility>

namespace passlens {
namespace {

class CompanionReader {
public:
    CompanionReader(const std::vector<std::filesystem::path>& files, const OpenOptions& options)
        : m_options(options)
    {
        for (const std::filesystem::path& file : files) {
            const FileKind kind = kindOfFile(file);
            if (kind == FileKind::Other && files.size() > 1) {
                openProgram(file, options); // says what the file is, unless it holds printed graphs
                throw Error("{}: a printed graph can only be opened alone or compared", file.string());
            }
            if (kind == FileKind::Data)
                m_all.data.push_back(openProgram(file, options));
            else if (const auto [other, isNew] = m_files.emplace(kind, file); !isNew)
                throw Mismatch(other->second, file, "they are of the same kind. Compare them with `diff`");
        }
    }

    Companions read() &&
    {
        if (has(FileKind::Profile))
            m_all.profile = openProgram(m_files[FileKind::Profile], m_options);
        const bool isRecorded = has(FileKind::Recording);
        if (isRecorded)
            readRecording(m_options.model);
        else
            readProgram(m_options.model);
        for (const FileKind kind : {FileKind::EtRecord, FileKind::Export, FileKind::Other}) {
            if (has(kind))
                readGraphs(kind);
        }
        if (!isRecorded)
            finishTimeline();
        if (m_all.program)
            requireOwnData(*m_all.built(), m_all.data);
        return std::move(m_all);
    }

private:
    bool has(FileKind kind) const { return m_files.contains(kind); }

    void readProgram(const std::string& method)
    {
        if (!has(FileKind::Program))
            return;
        const auto open = [&](const std::string& name) {
            return openProgram(m_files[FileKind::Program], {name, m_options.progress});
        };
        m_all.program = open(method);
        if (const std::string ran = m_all.profile && method.empty() ? methodThatRan(*m_all.dump(), *m_all.built()) : "";
            !ran.empty() && ran != m_all.built()->model)
            m_all.program = open(ran);
    }

    void readRecording(const std::string& model)
    {
        const std::filesystem::path& file = m_files[FileKind::Recording];
        openStages(file, {model, m_options.progress}, [this](Stage stage) { m_chain.add(std::move(stage)); });
        m_all.timeline = std::move(m_chain).finish();
        // Of several recorded models, a program or a profile can only be of one that was lowered.
        if (const std::string lowered = m_all.timeline.initial.source->loweredModel;
            model.empty() && !lowered.empty() && !m_all.timeline.loweredPass
            && (m_all.profile || has(FileKind::Program))) {
            m_chain = {};
            return readRecording(lowered);
        }
        m_all.place = Companions::Place::RecordedLast;
        const std::string& track = m_all.timeline.initial.source->model;
        std::optional<pte::Kept> kept = aboutFile(file, [&] { return pte::readKept(file, track, m_options.progress); });
        readProgram(kept ? kept->program.source->model : "");
        if (m_all.program || has(FileKind::EtRecord) || has(FileKind::Export))
            m_model = m_all.timeline.model();
        if (!kept) {
            if (m_all.program)
                requireSameModel(*m_model, *m_all.program);
            if (m_all.program || m_all.profile)
                requireSameCalls(m_all.timeline.last(), m_all.instructions(), m_all.calls());
            return;
        }
        if (m_all.program)
            requireSameBuild(kept->program, *m_all.program);
        else
            m_all.program = std::move(kept->program);
        if (m_all.data.empty())
            m_all.data = std::move(kept->data);
        if (!m_all.profile)
            m_all.profile = std::move(kept->profile);
        m_all.handles = std::move(kept->handles);
        m_all.holders = std::move(kept->holders);
    }

    /// The first file with graphs gives the timeline. Any later one only has to agree with it.
    void readGraphs(FileKind kind)
    {
        if (m_model) {
            const bool hasMethod = kind == FileKind::EtRecord && m_all.program;
            std::optional<Program> first;
            openStages(m_files[kind], {hasMethod ? m_all.built()->model : "", m_options.progress},
                       [&](const Stage& stage) { first = first ? first : stage.program; });
            return requireSameModel(*m_model, *first);
        }
        const std::string model = !m_all.program               ? m_options.model
                                  : kind == FileKind::EtRecord ? m_all.built()->model
                                                               : "";
        openStages(m_files[kind], {model, m_options.progress}, [&](Stage stage) {
            stage.isOtherFile = !m_model;
            if (!m_model)
                m_model = stage.program;
            const auto* record =
                stage.program ? dynamic_cast<const pt2::RecordSource*>(stage.program->source.get()) : nullptr;
            if (record && record->isEdge) {
                m_all.edge = stage.program;
                m_all.handles = record->handles;
                if (m_all.program) // its instructions say exactly what runs where
                    stage.facts.verdicts.clear();
            }
            m_chain.add(std::move(stage));
        });
    }

    void finishTimeline()
    {
        if (m_model && m_all.program)
            requireSameModel(m_all.edge ? *m_all.edge : *m_model, *m_all.program);
        if (m_all.edge && (m_all.program || m_all.profile))
            requireSameHandles(m_all);
        if (m_all.program || (m_all.profile && !m_model)) {
            m_chain.add({"built program",
                         m_all.edge ? withEdgeOrigins(m_all) : m_all.instructions(),
                         {.phase = m_all.edge ? PassFacts::Phase::Lowering : PassFacts::Phase::Other}});
            m_all.place = Companions::Place::LastStage;
        } else if (!m_model) {
            m_chain.add({"", m_all.data.front()});
        }
        m_all.timeline = std::move(m_chain).finish();
        // Instructions are no rewrite of the graph before them, so what the comparison finds there means nothing.
        if (Timeline& timeline = m_all.timeline; m_model && m_all.program)
            std::erase_if(timeline.findings,
                          [&](const Finding& each) { return each.pass + 1 == timeline.passes.size(); });
    }

    const OpenOptions& m_options;
    std::map<FileKind, std::filesystem::path> m_files;
    Companions m_all;
    Chain m_chain;
    std::optional<Program> m_model;
};

} // namespace

Companions readCompanions(const std::vector<std::filesystem::path>& files, const OpenOptions& options)
{
    if (files.empty())
        throw Error("no file was given");
    return CompanionReader(files, options).read();
}

} // namespace passlens

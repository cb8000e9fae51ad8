#include "engine/passlens.h"

#include "engine/formats/open.h"
#include "engine/passes/pipeline.h"

namespace passlens {

Timeline rewriteFile(const std::filesystem::path& model, const std::vector<std::string>& passes,
                     const std::vector<std::string>& settings)
{
    return Pipeline::parse(passes, settings).run(openProgram(model));
}

void saveProgram(const Program& program, const std::filesystem::path& path)
{
    program.verify(); // the passes may be someone else's
    program.source->save(program, path, {});
}

} // namespace passlens

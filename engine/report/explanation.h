#pragma once

#include "engine/checks/check.h"

namespace passlens {

/// A finding as the user is told it. One stands for all that repeat it on the same source line.
struct Diagnosis {
    Finding finding; ///< the first of them
    NodePtr node; ///< its node, under the name that the finding means
    std::string source; ///< "model.py:41", or empty
    std::string code; ///< on that line, where it is known
    std::vector<NodeId> nodes; ///< of all of them
};

/// A note that comes last. One on quantization does not, since it says why the outputs are poor.
bool isMinor(const Finding& finding);
/// Whether it is a warning or an error that the model fails, or computes other values than it should.
bool meansWrongValues(const Finding& finding);

/// `checked` is the program that the rules saw, if the finding is theirs.
Diagnosis diagnosisOf(const Timeline& timeline, const Finding& finding, const Program* checked = nullptr);

/// What the files of one model tell together. `explain`, the window's overview and the report all show this.
struct Explanation {
    CheckResult result;
    /// The most important first: failures, then wrong values, then speed and size, and a cause before its symptoms.
    std::vector<Diagnosis> findings;

    bool hasDelegation() const { return result.delegation.hasPartitioner && !result.delegation.verdicts.empty(); }
};

/// Without a target in `options`, nothing is predicted about partitions.
Explanation explain(const Timeline& timeline, const CheckOptions& options = {}, const Progress& progress = {});

/// The same from a result that is at hand.
Explanation explain(const Timeline& timeline, CheckResult result);

/// Adds the findings on other models of the same recording, which name their tracks. Their nodes have other ids.
void mergeFindings(Explanation& explanation, std::vector<Diagnosis> others);

/// Whether the files show how a model was lowered or built, so that there is something to explain without a target.
bool showsOutcome(const Timeline& timeline);

/// One of the few short facts that head an explanation.
struct Headline {
    std::string value; ///< "4.2 ms"
    std::string label; ///< "for a run"
    std::string_view metric; ///< that has the details. Empty for the delegation.
};
std::vector<Headline> headlines(const Timeline& timeline, const Explanation& explanation);

/// The metric of that name, or null.
const Metric* findMetric(const Timeline& timeline, std::string_view name);
/// The operators of the quantized model that still compute in float, as "hardswish (19)", the most frequent first.
std::vector<std::string> floatOperators(const Timeline& timeline);

} // namespace passlens

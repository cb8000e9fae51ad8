#pragma once

#include "engine/gnn/substitute/opaque_call.h"

/// For each opaque operator, the formula that computes its results with ATen operators of fixed shape.
/// A formula takes padded edges for real ones: guard-padding follows, and treats it like the rest of the model.
namespace passlens::replacements {

using Results = std::vector<Tensor>;

// searches.cpp
Results knn(OpaqueCall& call);
Results knnGraph(OpaqueCall& call);
Results radius(OpaqueCall& call);
Results radiusGraph(OpaqueCall& call);
Results nearest(OpaqueCall& call);
Results knnInterpolate(OpaqueCall& call);
Results farthestPoints(OpaqueCall& call);

// layers.cpp
Results removeSelfLoops(OpaqueCall& call);
Results clusterGcnNorm(OpaqueCall& call);
Results mfConv(OpaqueCall& call);
Results heteroLinear(OpaqueCall& call);
Results instanceNorm(OpaqueCall& call);

} // namespace passlens::replacements

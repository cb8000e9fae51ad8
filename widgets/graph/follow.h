#pragma once

#include "widgets/core/session.h"
#include "widgets/graph/camera.h"

namespace passlens {

/// Moves the camera for the session's new scene. First it holds the picture still: the selection, or else what was
/// at the top, stays at its place on screen. Then it goes to the step or the revealed node, if that is out of view.
void followScene(Camera& camera, const Session& session, Session::Cause cause, const Scene* previous);

} // namespace passlens

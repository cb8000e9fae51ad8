#pragma once

#include "engine/passes/builder/functions.h"

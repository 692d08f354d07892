// The whole C++ interface.
#pragma once

#include "driftmf/checkpoint.hpp"
#include "driftmf/cluster.hpp"
#include "driftmf/dataset.hpp"
#include "driftmf/error.hpp"
#include "driftmf/evaluate.hpp"
#include "driftmf/generate.hpp"
#include "driftmf/graph_check.hpp"
#include "driftmf/ids.hpp"
#include "driftmf/limits.hpp"
#include "driftmf/model.hpp"
#include "driftmf/monitor.hpp"
#include "driftmf/options.hpp"

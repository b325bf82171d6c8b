#pragma once

#include <string>

#include "measure/trial/engine_maker.hpp"
#include "model/source_graph.hpp"

namespace layerscope {

// Builds and times the recipe of the engine in `folder` for another batch.
BatchPoint try_batch(EngineMaker& maker, const SourceGraph& model, Recipe recipe, const std::string& folder,
                     int batch);

}  // namespace layerscope

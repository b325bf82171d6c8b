#pragma once

#include <string>

#include "measure/trial/engine_maker.hpp"
#include "model/source_graph.hpp"

namespace layerscope {

// Throws unless one of the model's inputs has a free batch.
void require_free_batch(const SourceGraph& model);
// Builds and times the recipe of the engine in `folder` for another batch.
BatchPoint try_batch(EngineMaker& maker, const SourceGraph& model, Recipe recipe, const std::string& folder,
                     int batch);

}  // namespace layerscope

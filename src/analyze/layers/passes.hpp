#pragma once

#include <vector>

#include "model/layer.hpp"
#include "model/profile.hpp"

// These passes add to what is known of each layer.
namespace layerscope {

// Sets each layer's sources, role, type and precision from its name and detail.
void describe_layers(std::vector<Layer>& layers);

// Gives a region the sources, the tensors and the work of its steps.
void add_up_steps(Layer& region);

// Says what each layer and step computes, and where in the user's model.
void add_titles(LayerList& profile, const ModelJoin* join);

// Marks the nodes that ran on the DLA, and moves each one's wait from the reformatter after it to itself.
void account_for_dla(LayerList& profile);

// Edges only run forwards in execution order, so the graph has no cycle whatever the input says.
std::vector<Edge> find_edges(const std::vector<Layer>& layers);

}  // namespace layerscope

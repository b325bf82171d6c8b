#pragma once

#include <string>

#include "base/output.hpp"
#include "model/profile.hpp"

// The exports that are one file, each written by a source file of its own.
namespace layerscope {

// The graph for Graphviz, coloured by time.
std::string graph_dot(const Profile& profile);

// The graph as a picture: one row a layer, in execution order, coloured by time. Tensors that skip rows
// run in lanes on the left, as branches do in a commit log, so the layout takes linear time.
std::string graph_svg(const Profile& profile);

// Chrome's trace format, which Perfetto opens and read/trace/perfetto.cpp reads back. A profile with no
// timeline becomes one mean inference, its layers laid end to end.
void write_perfetto(const Profile& profile, const Sink& sink);

}  // namespace layerscope

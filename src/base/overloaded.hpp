#pragma once

namespace layerscope {

// Several lambdas as one function, which picks among them by its arguments' types.
template <typename... Functions>
struct Overloaded : Functions... {
  using Functions::operator()...;
};
template <typename... Functions>
Overloaded(Functions...) -> Overloaded<Functions...>;

}  // namespace layerscope

#pragma once

#include <algorithm>
#include <vector>

namespace layerscope {

template <typename Item, typename List>
void extend(std::vector<Item>& list, const List& more) {
  list.insert(list.end(), more.begin(), more.end());
}

template <typename List, typename Item>
bool is_among(const List& list, const Item& item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

template <typename Item>
void sort_unique(std::vector<Item>& list) {
  std::ranges::sort(list);
  list.erase(std::unique(list.begin(), list.end()), list.end());
}

}  // namespace layerscope

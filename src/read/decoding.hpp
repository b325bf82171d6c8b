#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "read/byte_stream.hpp"

namespace layerscope {

// `name` is the file's, for errors. `on_cut` is called if the data ends early; what it held is still given.
std::unique_ptr<ByteStream> gunzip(std::unique_ptr<ByteStream> source, std::string name,
                                   std::function<void()> on_cut);

// Drops a byte order mark and turns what it marks as UTF-16 into UTF-8. Other bytes pass unchanged.
std::unique_ptr<ByteStream> as_utf8(std::unique_ptr<ByteStream> source);

bool looks_like_text(std::string_view head);

}  // namespace layerscope

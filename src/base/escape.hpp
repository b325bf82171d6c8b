#pragma once

#include <string>
#include <string_view>

// Names from users' files stay text wherever they are shown.
namespace layerscope {

// Bytes that are not UTF-8 become the replacement character.
std::string valid_utf8(std::string_view text);
// Valid UTF-8 with control and direction characters spelled out ("\x1b"), so that no terminal obeys them.
std::string printable(std::string_view text);
// One word for a POSIX shell, quoted only if it has to be.
std::string shell_quote(std::string_view word);
// A name for use inside a message: printable, in single quotes, and shortened if very long.
std::string quoted_name(std::string_view name);

}  // namespace layerscope

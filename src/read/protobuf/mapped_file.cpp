#include "read/protobuf/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace layerscope {

MappedFile::MappedFile(const Input& input) : address_(MAP_FAILED) {
  const int descriptor = ::open(input.plain_path().c_str(), O_RDONLY | O_CLOEXEC);
  const off_t size = descriptor < 0 ? -1 : ::lseek(descriptor, 0, SEEK_END);
  if (size > 0) {
    size_ = static_cast<std::size_t>(size);
    address_ = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, descriptor, 0);
  }
  const int cause = errno;
  if (descriptor >= 0) ::close(descriptor);
  if (address_ == MAP_FAILED) {
    input.fail("", "cannot be mapped into memory: " + std::generic_category().message(cause),
               "Copy it to a local disk");
  }
  // Read-ahead would fetch the weights that follow each tensor's header.
  ::madvise(address_, size_, MADV_RANDOM);
}

MappedFile::~MappedFile() { ::munmap(address_, size_); }

}  // namespace layerscope

#pragma once

#include <cstddef>
#include <cstdint>

// The stated limits (docs/limits.md). Input past one is refused at once.
namespace layerscope::limits {

inline constexpr std::uint64_t kInflatedBytes = 64ULL << 30U;
// Real traces and logs shrink 10 to 100 times; gzip's own ceiling is 1,032.
inline constexpr std::uint64_t kInflationRatio = 400;
inline constexpr std::uint64_t kInflationAllowance = 64ULL << 20U;
// Layer information and profiles are held whole; traces and logs are streamed.
inline constexpr std::size_t kDocumentBytes = 512ULL << 20U;
inline constexpr std::size_t kLineBytes = 16ULL << 20U;
inline constexpr int kNesting = 1'000;
inline constexpr std::size_t kLayers = 1'000'000;
inline constexpr std::size_t kStages = 256;  // that another tool reports
inline constexpr std::size_t kLoadPoints = 1000, kStreams = 256;
inline constexpr std::size_t kModelNodes = 2'000'000;
inline constexpr std::size_t kEvents = 200'000'000;

}  // namespace layerscope::limits

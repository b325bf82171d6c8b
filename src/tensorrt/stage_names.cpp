#include "tensorrt/stage_names.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "base/strings.hpp"

namespace layerscope {
namespace {

struct ActivityWords {
  Activity activity;
  std::string_view parts;  // found anywhere among a name's letters
  std::string_view words;  // too short or too common for that
};

// The first row that fits wins, so "decode_boxes" is no input and "draw_boxes" no post-processing.
constexpr auto kActivityWords = std::to_array<ActivityWords>({
    {Activity::kBatching, "streammux muxer", "mux"},
    {Activity::kWaiting, "wait sleep receive synchroni", "idle poll recv queue sync"},
    {Activity::kPreprocessing, "preproc pretransform letterbox", "pre"},
    {Activity::kPostprocessing, "postproc nonmax suppress", "nms post"},
    {Activity::kOutput,
     "visuali annotat overlay onscreen imshow imwrite render display tiler videoenc imencode jpegenc "
     "binencoder",
     "draw plot show osd nvosd nvdsosd save write enc"},
    {Activity::kPostprocessing, "bbox", "boxes"},
    {Activity::kPreprocessing, "resize normali cvtcolor warpaffine blobfromimage totensor",
     "transform transforms"},
    {Activity::kTracking, "track", ""},
    {Activity::kInference, "infer network forward detector classifier",
     "gie pgie sgie engine execute enqueue"},
    {Activity::kInput, "captur imread imdecode vldecoder", "read grab decode camera retrieve"},
});

// "nonMaxSuppression" and "non_max_suppression" have the same words.
std::vector<std::string> words_in_name(std::string_view name) {
  std::vector<std::string> words(1);
  for (std::size_t at = 0; at < name.size(); ++at) {
    const bool follows_lower_case =
        at > 0 && is_letter(name[at - 1]) && name[at - 1] == to_lower(name[at - 1]);
    const bool starts_word = !is_letter(name[at]) || (follows_lower_case && name[at] != to_lower(name[at]));
    if (starts_word && !words.back().empty()) words.emplace_back();
    if (is_letter(name[at])) words.back() += to_lower(name[at]);
  }
  return words;
}

}  // namespace

Activity activity_named(std::string_view name) {
  const std::vector<std::string> words = words_in_name(name);
  const std::string letters = join(words, "");
  for (const ActivityWords& row : kActivityWords) {
    if (std::ranges::any_of(split_words(row.parts),
                            [&](std::string_view part) { return contains(letters, part); }) ||
        std::ranges::any_of(
            words, [&](const std::string& word) { return !word.empty() && is_one_of(word, row.words); }))
      return row.activity;
  }
  return Activity::kUnknown;
}

}  // namespace layerscope

// A camera loop with NVTX ranges: pipeline ENGINE FRAMES [bare]. With `bare` it opens no range.
// It prints its own mean milliseconds for each stage.
#include <NvInfer.h>
#include <cuda_runtime_api.h>
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <fstream>
#include <iostream>
#include <iterator>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

struct Logger : nvinfer1::ILogger {
  void log(Severity severity, const char* message) noexcept override {
    if (severity <= Severity::kWARNING) std::cerr << message << '\n';
  }
};

constexpr int kWarmUpFrames = 3;
bool has_ranges = true;
std::map<std::string, double> sums_ms;

template <typename Body>
void stage(const std::string& name, int frame, const Body& body) {
  const auto start = std::chrono::steady_clock::now();
  if (has_ranges) nvtxRangePushA(name.c_str());
  body();
  if (has_ranges) nvtxRangePop();
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
  if (frame >= kWarmUpFrames) sums_ms[name] += taken.count();
}

}  // namespace

int main(int argc, char** argv) {
  std::ifstream file(argv[1], std::ios::binary);
  const std::string plan{std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>()};
  const int frames = std::stoi(argv[2]);
  has_ranges = argc < 4;
  Logger logger;
  auto* engine = nvinfer1::createInferRuntime(logger)->deserializeCudaEngine(plan.data(), plan.size());
  auto* context = engine->createExecutionContext();
  std::vector<void*> buffers;
  std::vector<std::vector<float>> on_host;
  for (int i = 0; i < engine->getNbIOTensors(); ++i) {
    const char* name = engine->getIOTensorName(i);
    const nvinfer1::Dims shape = engine->getTensorShape(name);
    std::size_t count = 1;
    for (int axis = 0; axis < shape.nbDims; ++axis) count *= shape.d[axis];
    cudaMalloc(&buffers.emplace_back(), count * sizeof(float));
    on_host.emplace_back(count);
    context->setTensorAddress(name, buffers.back());
  }
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  std::vector<float>&input = on_host.front(), &output = on_host.back();
  std::vector<float> scores(30'000);

  for (int frame = 0; frame < frames; ++frame) {
    if (has_ranges) nvtxRangePushA(("frame " + std::to_string(frame)).c_str());
    stage("capture", frame, [] { std::this_thread::sleep_for(std::chrono::milliseconds(2)); });
    stage("resize", frame, [&] {
      for (std::size_t at = 0; at < 800'000; ++at) input[at % input.size()] = std::sin(float(at + frame));
    });
    stage("inference", frame, [&] {
      cudaMemcpyAsync(buffers.front(), input.data(), input.size() * 4, cudaMemcpyHostToDevice, stream);
      context->enqueueV3(stream);
      cudaMemcpyAsync(output.data(), buffers.back(), output.size() * 4, cudaMemcpyDeviceToHost, stream);
      cudaStreamSynchronize(stream);
    });
    stage("nms", frame, [&] {
      for (std::size_t at = 0; at < scores.size(); ++at) scores[at] = input[(at * 7919) % input.size()];
      std::sort(scores.begin(), scores.end());
    });
    if (has_ranges) nvtxRangePop();
  }
  const char* lead = "{";
  for (const auto& [name, sum] : sums_ms) {
    std::cout << lead << '"' << name << "\": " << sum / (frames - kWarmUpFrames);
    lead = ", ";
  }
  std::cout << "}\n";
}

// Weights one event by an exported model, as a producer in an experiment's framework would.
//
//   g++ -std=c++17 onnx_example.cpp -I$ORT/include/onnxruntime/core/session -L$ORT/lib -lonnxruntime -o weigh
//   ./weigh pileup.onnx < event.txt
//
// Each line of the input is a particle: pt eta phi charge pdg_id vertex. Each line of the output is its score, weight
// and factor.

#include <onnxruntime_cxx_api.h>

#include <array>
#include <iostream>
#include <vector>

constexpr std::array kInputs{"pt", "eta", "phi", "charge", "pdg_id", "vertex"};
constexpr std::array kOutputs{"score", "weight", "factor"};

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "Usage: " << argv[0] << " MODEL.onnx < EVENT.txt\n";
    return 2;
  }

  // Once for a job. Several threads may share the session.
  Ort::Env environment(ORT_LOGGING_LEVEL_ERROR);
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1);
  Ort::Session session(environment, argv[1], options);
  const auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);

  // Once for each event.
  std::array<std::vector<float>, kInputs.size()> columns;
  size_t read = 0;
  for (float value; std::cin >> value;) columns[read++ % columns.size()].push_back(value);
  const int64_t particles = columns.front().size();

  std::vector<Ort::Value> inputs;
  for (auto& column : columns) {
    inputs.push_back(Ort::Value::CreateTensor(memory, column.data(), column.size(), &particles, 1));
  }
  const auto outputs = session.Run({}, kInputs.data(), inputs.data(), inputs.size(), kOutputs.data(), kOutputs.size());

  for (int64_t i = 0; i < particles; ++i) {
    for (const auto& output : outputs) std::cout << output.GetTensorData<float>()[i] << ' ';
    std::cout << '\n';
  }
}

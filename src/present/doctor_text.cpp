#include "present/doctor_views.hpp"

#include <iterator>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "present/profile_views.hpp"
#include "present/text_sections.hpp"

namespace layerscope {
namespace {

constexpr std::size_t kDoctorEvidenceLines = 8;

// One line for each value, so that paths can be copied.
void print_fact(Terminal& terminal, std::string_view label, std::vector<std::string> values,
                Ink ink = Ink::kPlain) {
  std::erase_if(values, [](const std::string& value) { return trim(value).empty(); });
  if (values.empty()) terminal.verbatim(formatted("{:<10} none found", label), 2, Ink::kDim);
  for (const std::string& value : values) {
    terminal.verbatim(formatted("{:<10} {}", &value == values.data() ? label : "", trim(value)), 2, ink);
  }
}

void print_installations(Terminal& terminal, std::string_view label, const std::vector<Installation>& list) {
  std::vector<std::string> lines;
  lines.reserve(list.size());
  for (const Installation& found : list)
    lines.push_back(formatted("{} {}  {}", found.name == label ? "" : found.name, found.version, found.path));
  print_fact(terminal, label, lines);
}

void print_readiness(Terminal& terminal, std::string_view command,
                     const std::vector<std::string>& obstacles) {
  print_fact(terminal, command,
             {obstacles.empty() ? "has all that it needs" : "cannot work: " + join(obstacles, "; ")},
             obstacles.empty() ? Ink::kGreen : Ink::kYellow);
}

void print_machine(Terminal& terminal, const Machine& machine) {
  terminal.heading("This machine");
  print_fact(terminal, "Driver",
             {machine.driver + (machine.driver_cuda.empty() ? "" : ", for CUDA up to " + machine.driver_cuda),
              machine.jetson_release.empty() ? "" : "Jetson Linux " + machine.jetson_release});
  std::vector<std::string> gpus;
  gpus.reserve(machine.gpus.size());
  for (const GpuFacts& gpu : machine.gpus) {
    gpus.push_back(gpu.name +
                   (gpu.compute_capability.empty() ? "" : ", compute capability " + gpu.compute_capability) +
                   (gpu.memory_bytes ? ", " + format_bytes(*gpu.memory_bytes) : ""));
  }
  print_fact(terminal, "GPU", gpus);
  print_installations(terminal, "CUDA", machine.cuda);
  print_installations(terminal, "CUPTI", machine.cupti);
  print_installations(terminal, "TensorRT", machine.tensorrt);
  print_fact(terminal, "trtexec", {machine.trtexec});
  print_fact(terminal, "Python", {machine.python_version + "  " + machine.python});
  print_fact(terminal, "Bindings", {machine.bindings});
  for (const Framework& framework : machine.frameworks) {
    print_fact(terminal, "Framework",
               {formatted("{} {}{}", framework.name, framework.version,
                          framework.wants.empty() ? "" : " wants " + framework.wants)});
  }
  terminal.blank();
  print_readiness(terminal, "run", machine.against_run);
  print_readiness(terminal, "record", machine.against_record);
}

void print_engine_header(Terminal& terminal, const EngineHeader& engine) {
  terminal.heading(engine.path);
  const std::string old_release = engine.header_cut ? ""
                                  : engine.format == 0
                                      ? "8.5 or older"
                                      : formatted("8.5 or older (serialization format {})", engine.format);
  print_fact(terminal, "Built by",
             {engine.runtime() + " " + (engine.version.empty() ? old_release : engine.version)});
  const bool whole = engine.declared_bytes == engine.stored_bytes;
  print_fact(
      terminal, "Size",
      {format_bytes(static_cast<double>(engine.stored_bytes)) + (whole ? ", as its header says" : "")});
  terminal.paragraph(
      "It needs that same release and a like GPU, unless it was built to be compatible. The header does not "
      "name its GPU or plugins.",
      2, {}, Ink::kDim);
}

void print_section(Terminal& terminal, std::string_view title, const std::vector<Finding>& findings) {
  if (findings.empty()) return;
  terminal.heading(title);
  print_findings(terminal, findings, kDoctorEvidenceLines);
}

}  // namespace

std::string checkup_text(const Checkup& checkup, TerminalStyle style) {
  Terminal terminal(style);
  if (checkup.machine) print_machine(terminal, *checkup.machine);
  for (const EngineHeader& engine : checkup.engines) print_engine_header(terminal, engine);
  const std::vector<Finding>& findings = checkup.findings;
  if (has_error(findings)) {
    print_section(terminal, "Cause", {findings.front()});
    print_section(terminal, "Also", {std::next(findings.begin()), findings.end()});
  } else if (checkup.machine) {
    print_section(terminal, "To fix", findings);
  } else {
    const bool has_no_end = std::ranges::count(findings, "unfinished-build", &Finding::id) > 0;
    terminal.heading(checkup.unread ? "Not all could be read, so a failure is not ruled out"
                     : has_no_end   ? "The log has no end, so a failure is not ruled out"
                                    : "No error found");
    print_findings(terminal, findings, kDoctorEvidenceLines);
  }
  print_warnings(terminal, checkup.warnings);
  return terminal.text();
}

}  // namespace layerscope

// layerscope._core: the command's own verbs. Results cross as the command's JSON, so the two cannot differ.
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <csignal>
#include <future>
#include <thread>

#include "api/views.hpp"
#include "base/cancel.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"

namespace layerscope {
namespace {

namespace nb = nanobind;

// Paths cross as bytes, since a file's name need not be UTF-8.
std::string string_of(const nb::bytes& item) { return {item.c_str(), item.size()}; }

std::vector<std::string> strings_of(const std::vector<nb::bytes>& items) {
  std::vector<std::string> strings;
  for (const nb::bytes& item : items) strings.push_back(string_of(item));
  return strings;
}

nb::bytes bytes_of(const std::string& text) { return nb::bytes(text.data(), text.size()); }

template <typename Enum>
std::optional<Enum> chosen(std::string_view keyword, const std::string& name) {
  if (name.empty() || value_named<Enum>(name)) return value_named<Enum>(name);
  throw Error(
      formatted("{} must be one of {}, not {}.", keyword, join(names_of<Enum>(), ", "), quoted_name(name)));
}

nb::str text_of(const std::string& text) {
  return nb::steal<nb::str>(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

// Lets other Python threads run meanwhile.
template <typename Work>
auto unlocked(Work&& work) {
  const nb::gil_scoped_release released;
  return std::forward<Work>(work)();
}

// The same for work that owns its inputs, which Ctrl-C leaves behind in a thread that never touches Python.
template <typename Work>
auto interruptible(Work work) {
  const auto given_up = std::make_shared<std::atomic<bool>>();
  std::packaged_task<decltype(work())()> task([given_up, work = std::move(work)]() mutable {
    cancelled = given_up.get();
    return work();
  });
  auto result = task.get_future();
  std::thread(std::move(task)).detach();
  while (unlocked([&] { return result.wait_for(std::chrono::milliseconds(50)); }) !=
         std::future_status::ready) {
    if (PyErr_CheckSignals() == 0) continue;
    *given_up = true;
    throw nb::python_error();
  }
  return result.get();
}

void bind_profile(nb::module_& module) {
  const auto view = [](auto show) {
    return [show](const Profile& profile, const std::string& by, int depth, std::optional<int> top,
                  bool fold) {
      return text_of(unlocked([&] { return show(profile, {chosen<GroupBy>("by", by), depth, top, fold}); }));
    };
  };
  const auto by = nb::arg("by"), depth = nb::arg("depth");
  const auto top = nb::arg("top").none(), baseline = nb::arg("baseline").none();
  nb::class_<Profile>(module, "Profile")
      .def("json", view(show_json), by, depth, top, nb::arg("fold") = false)
      .def("groups", view(groups_json), by, depth, top, nb::arg("fold"))
      .def("summary", [](const Profile& profile) { return text_of(summary_json(profile)); })
      .def("modules", layer_modules)
      .def("csv",
           [](const Profile& profile, const std::string& kind, int levels, bool fold, bool steps) {
             const ShowChoices choices{
                 .by = chosen<GroupBy>("by", kind), .depth = levels, .fold = fold, .steps = steps};
             return text_of(unlocked([&] { return show_csv(profile, choices); }));
           })
      .def(
          "text",
          [](const Profile& profile, const std::string& kind, int levels, std::optional<int> rows, bool fold,
             bool all, bool markdown) {
            const ShowChoices choices{chosen<GroupBy>("by", kind), levels, rows, fold, all};
            return text_of(unlocked([&] { return show_text(profile, choices, {.markdown = markdown}); }));
          },
          by, depth, top, nb::arg("fold"), nb::arg("all"), nb::arg("markdown"))
      .def(
          "html",
          [](const Profile& profile, const Profile* earlier) {
            return text_of(unlocked([&] { return report_html(profile, earlier); }));
          },
          baseline)
      .def(
          "save_html",
          [](const Profile& profile, const nb::bytes& path, const Profile* earlier) {
            unlocked([&, name = string_of(path)] { return save_report(profile, earlier, name); });
          },
          nb::arg("path"), baseline)
      .def("export", [](const Profile& profile, const std::string& to, const nb::bytes& path) {
        const ExportFormat format = *chosen<ExportFormat>("to", to.empty() ? " " : to);
        std::vector<std::string> warnings =
            unlocked([&, name = string_of(path)] { return export_profile(profile, format, name); });
        for (std::string& warning : warnings) warning = valid_utf8(warning);
        return warnings;
      });
  module.def(
      "load",
      [](const std::vector<nb::bytes>& paths, const std::vector<nb::bytes>& contents, std::optional<int> run,
         std::optional<int> profile, std::optional<int> engine, const std::string& phase,
         const std::string& gpu, const std::vector<std::string>& shapes, std::optional<int> shape_id,
         std::optional<double> p99) {
        LoadRequest request{
            strings_of(paths),
            {run, profile, engine, chosen<PhaseKind>("phase", phase), gpu, false, shapes, shape_id, p99},
            strings_of(contents)};
        return interruptible([request = std::move(request)]() mutable { return load(std::move(request)); });
      },
      nb::arg("paths"), nb::arg("contents"), nb::arg("run").none(), nb::arg("profile").none(),
      nb::arg("engine").none(), nb::arg("phase"), nb::arg("gpu"), nb::arg("shapes"),
      nb::arg("shape_id").none(), nb::arg("p99").none());
}

void bind_diff(nb::module_& module) {
  nb::class_<Diff>(module, "Diff")
      .def("json", [](const Diff& diff) { return text_of(diff_json(diff)); })
      .def("text", [](const Diff& diff, std::size_t top) { return text_of(diff_text(diff, {}, top)); })
      .def("markdown", [](const Diff& diff, std::size_t top) { return text_of(diff_markdown(diff, top)); });
  module.def(
      "diff",
      [](const std::vector<const Profile*>& runs, std::optional<double> fail_above, bool allow_unlike) {
        return unlocked([&] { return compare(runs, fail_above, allow_unlike); });
      },
      nb::arg("runs"), nb::arg("fail_above").none(), nb::arg("allow_unlike"));
}

void bind_check(nb::module_& module) {
  using Limit = std::optional<double>;
  module.def(
      "check",
      [](const Profile& profile, Limit latency, Limit p99, Limit throughput, Limit memory) {
        const BudgetCheck result = check(profile, {latency, p99, throughput, memory});
        return nb::make_tuple(text_of(check_json(result)), text_of(check_text(result, {})),
                              text_of(check_text(result, {.markdown = true})));
      },
      nb::arg("profile"), nb::arg("latency").none(), nb::arg("p99").none(), nb::arg("throughput").none(),
      nb::arg("memory").none());
}

void bind_doctor(nb::module_& module) {
  nb::class_<Checkup>(module, "Checkup")
      .def("json", [](const Checkup& checkup) { return text_of(checkup_json(checkup)); })
      .def("text", [](const Checkup& checkup) { return text_of(checkup_text(checkup, {})); });
  module.def("doctor", [](const std::vector<nb::bytes>& paths, const std::string& tensorrt, bool dla) {
    return interruptible(
        [tensorrt, dla, names = strings_of(paths)] { return diagnose(names, {tensorrt, dla}); });
  });
}

// Reads a request from its keywords, as python/layerscope/measuring.py has checked and encoded them.
template <typename Request>
Request request_in(const nb::dict& keywords) {
  Request request;
  request.for_each_field([&]<typename Value>(const char* name, Value& value) {
    if constexpr (std::is_same_v<Value, std::string>) {
      value = string_of(nb::cast<nb::bytes>(keywords[name]));
    } else if constexpr (std::is_same_v<Value, std::vector<std::string>>) {
      value = strings_of(nb::cast<std::vector<nb::bytes>>(keywords[name]));
    } else if constexpr (requires { requires std::is_enum_v<typename Value::value_type>; }) {
      value = chosen<typename Value::value_type>(name, string_of(nb::cast<nb::bytes>(keywords[name])));
    } else {
      value = nb::cast<Value>(keywords[name]);
    }
  });
  return request;
}

void bind_trials(nb::module_& module) {
  module.def("trials", [](const nb::dict& keywords, bool tuning) {
    const auto request = request_in<TrialRequest>(keywords);
    const TrialResult result = unlocked([&] { return tuning ? tune(request) : accuracy(request); });
    if (!result.run.outcome.done()) throw Error(std::string(trim(failure_text(result.run, {}))));
    return nb::make_tuple(bytes_of(result.run.folder), text_of(trials_json(result)),
                          text_of(trials_text(result, {})), !is_inaccurate(result.record));
  });
}

void bind_measuring(nb::module_& module) {
  module.def("run", [](const nb::dict& keywords) {
    const auto request = request_in<RunRequest>(keywords);
    const RunResult result = unlocked([&] { return run(request); });
    if (!result.outcome.done()) throw Error(std::string(trim(failure_text(result, {}))));
    std::vector<std::pair<std::string, std::string>> checks;
    for (const SelfTestCheck& check : result.outcome.checks)
      checks.emplace_back(name_of(check.verdict), valid_utf8(check.text));
    return std::pair(bytes_of(result.folder), checks);
  });
  module.def("record", [](const nb::dict& keywords) {
    const auto request = request_in<RecordRequest>(keywords);
    const RecordResult result = unlocked([&] { return record(request); });
    if (result.end.start_error != 0) throw Error(result.problem);
    return nb::make_tuple(bytes_of(result.recordings.empty() ? "" : result.folder), result.end.status,
                          text_of(result.problem), Checkup{.findings = result.findings});
  });
}

void bind_error(nb::module_& module) {
  PyObject* const type = PyErr_NewException("layerscope.Error", PyExc_ValueError, nullptr);
  module.attr("Error") = nb::steal(type);
  // A message may quote bytes that are not UTF-8, which nanobind's own translation would choke on.
  const auto translate = [](const std::exception_ptr& thrown, void* error_type) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      PyErr_SetObject(static_cast<PyObject*>(error_type), text_of(error.what()).ptr());
    } catch (const Interrupted& interrupted) {
      std::raise(interrupted.signal);  // for Python's own handler, which is back in place
      if (PyErr_CheckSignals() == 0) PyErr_SetNone(PyExc_KeyboardInterrupt);
    }
  };
  nb::register_exception_translator(translate, type);
}

}  // namespace
}  // namespace layerscope

NB_MODULE(_core, module) {
  module.attr("__version__") = LAYERSCOPE_VERSION;
  layerscope::bind_error(module);
  layerscope::bind_profile(module);
  layerscope::bind_diff(module);
  layerscope::bind_check(module);
  layerscope::bind_doctor(module);
  layerscope::bind_measuring(module);
  layerscope::bind_trials(module);
}

#include "present/check_views.hpp"

#include "base/format.hpp"
#include "base/json_writer.hpp"
#include "present/profile_views.hpp"

namespace layerscope {

std::string check_text(const BudgetCheck& check, TerminalStyle style) {
  Terminal terminal(style);
  std::vector<std::vector<Cell>> rows;
  for (const BudgetRow& row : check.rows) {
    const auto amount = [&](double value) {
      return formatted("{} {}", row.unit == "ms" ? format_ms(value) : format_rate(value), row.unit);
    };
    rows.push_back({{row.passed() ? "passed" : "FAILED", row.passed() ? Ink::kGreen : Ink::kRed},
                    {row.name},
                    {amount(row.value)},
                    {formatted("{} {}", row.is_least ? "at least" : "at most", amount(row.limit))},
                    {row.what, Ink::kDim}});
  }
  terminal.heading(formatted("{}{}", check.passed() ? "Within the budget" : "Over the budget",
                             check.point.empty() ? ""
                             : check.passed()    ? " at " + check.point
                                                 : " at every load; the nearest is " + check.point));
  using enum Column::Kind;
  terminal.table({{"Verdict", kText}, {"Figure", kText}, {"Run"}, {"Budget", kText}, {"Of", kText}}, rows);
  print_warnings(terminal, check.warnings);
  return terminal.text();
}

std::string check_json(const BudgetCheck& check) {
  JsonWriter json(JsonWriter::Layout::kIndented);
  json.begin_object();
  json.field("schema", 1);
  json.field("passed", check.passed());
  json.field_or_null("point", check.point);
  json.objects("checks", check.rows, [&](const BudgetRow& row) {
    json.field("name", row.name);
    json.field("passed", row.passed());
    json.field("value", row.value);
    json.field("limit", row.limit);
    json.field("unit", row.unit);
    json.field("what", row.what);
  });
  json.field("warnings", check.warnings);
  json.end_object();
  return json.take() + '\n';
}

}  // namespace layerscope

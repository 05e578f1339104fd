#include "report/chart/chart.hpp"
#include "report/result_tables.hpp"
#include "report/table.hpp"

namespace gemmflops {
namespace {

constexpr const char* kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>gemmflops results</title>
<style>
body { font: 14px/1.4 sans-serif; color: #222; background: #fff; max-width: 1100px; margin: 1em auto; padding: 0 1em }
svg { display: block; max-width: 100%; height: auto }
.narrow { display: none }
section { margin: 1.5em 0 }
p { margin: .2em 0; overflow-wrap: anywhere }
.table { overflow: auto; margin: .8em 0 }
@media screen { .table { max-height: 90vh } th, td { white-space: nowrap } }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .15em .7em; text-align: left }
th { position: sticky; top: 0; background: #fff; box-shadow: 0 1px #888 }
tbody tr:nth-child(even) { background: #f4f4f4 }
.r { text-align: right; white-space: nowrap }
@media screen and (max-width: 879px) {
  .wide { display: none }
  .narrow { display: block }
  .narrow svg { width: 100%; max-width: 480px }
  th, td { padding: .15em .4em; font-size: 13px }
}
</style>
<h1>gemmflops results</h1>
)";

std::string in_both_layouts(std::string (*chart)(Rows, Screen), Rows rows) {
  const std::string wide = chart(rows, Screen::kWide);
  if (wide.empty()) return {};
  return "<div class=wide>\n" + wide + "</div>\n<div class=narrow>\n" +
         chart(rows, Screen::kNarrow) + "</div>\n";
}

std::string sections(const std::vector<Table>& tables) {
  std::string text;
  for (const Table& table : tables) text += "<section>\n" + table_as_html(table) + "</section>\n";
  return text;
}

}  // namespace

std::string html_page(Rows rows, const std::vector<std::string>& remarks) {
  const TablesApart tables = tables_apart(rows, remarks);
  return kHead + in_both_layouts(share_chart, rows) + sections(tables.of_program) +
         in_both_layouts(speed_chart, rows) + in_both_layouts(roofline_chart, rows) +
         sections(tables.of_rows) + sections(tables.closing) + "</html>\n";
}

}  // namespace gemmflops

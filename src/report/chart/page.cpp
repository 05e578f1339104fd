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
section { margin: 1.5em 0 }
p { margin: .2em 0; overflow-wrap: anywhere }
table { border-collapse: collapse; margin: .8em 0; font-variant-numeric: tabular-nums }
th, td { padding: .15em .7em; text-align: left }
th { position: sticky; top: 0; background: #fff; box-shadow: 0 1px #888 }
tbody tr:nth-child(even) { background: #f4f4f4 }
.r { text-align: right; white-space: nowrap }
</style>
<h1>gemmflops results</h1>
)";

}  // namespace

std::string html_page(Rows rows, const std::vector<std::string>& remarks) {
  std::string page = kHead + speed_chart(rows) + roofline_chart(rows);
  for (const Table& table : result_tables(rows, remarks)) {
    page += "<section>\n" + table_as_html(table) + "</section>\n";
  }
  return page + "</html>\n";
}

}  // namespace gemmflops

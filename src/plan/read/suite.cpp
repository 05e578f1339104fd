#include "plan/read/suite.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "core/axes.hpp"
#include "core/embedded.hpp"
#include "util/errors.hpp"
#include "util/input_file.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

using Json = nlohmann::json;
namespace fs = std::filesystem;

constexpr std::size_t kMostBytes = std::size_t{16} << 20;

constexpr const char* kFallbackKey = "fp16-fallback";

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> costs(to.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t i = 1; i < costs.size(); ++i) {
      const std::size_t replacing = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = costs[i];
      costs[i] = std::min({replacing, costs[i] + 1, costs[i - 1] + 1});
    }
  }
  return costs.back();
}

[[noreturn]] void refuse_key(const std::string& key) {
  if (key == "output" || key == "o" || key.starts_with("plugin") || key == "config") {
    throw BadInput(fmt::format("'{}' can only be given on the command line", key));
  }
  std::vector<std::string> keys{"description", "cases", kFallbackKey};
  for (const Flag& flag : kFlags) keys.emplace_back(flag.name);
  for (const Axis& axis : axes()) keys.push_back(axis.flag());
  const std::string typed = lower_case(key.substr(0, 40));
  const std::string nearest = std::ranges::min(
      keys, {}, [&](std::string_view known) { return edit_distance(typed, known); });
  throw BadInput(
      fmt::format("'{}' is not a key of a suite; the nearest is '{}'", key.substr(0, 40), nearest));
}

std::string text_of(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (!value.is_number()) {
    throw BadInput(fmt::format("takes text or a number, and not a JSON {}", value.type_name()));
  }
  return value.is_number_float() ? fmt::to_string(value.get<double>()) : value.dump();
}

void set(Request::Value& target, const Json& value) { target = text_of(value); }

void set(Request::List& target, const Json& value) {
  if (!value.is_array()) return target.push_back(text_of(value));
  if (value.empty()) throw BadInput("is an empty list; give a value, or leave the key out");
  for (const Json& entry : value) target.push_back(text_of(entry));
}

void set(Request::Switch& target, const Json& value) {
  if (!value.is_boolean()) throw BadInput("takes true or false");
  target = value.get<bool>();
}

Request read_request(const Json& object, bool at_top, const fs::path& folder) {
  if (!object.is_object()) {
    throw BadInput(fmt::format("it is a JSON {}, and must be an object such as {{\"n\": 4096}}",
                               object.type_name()));
  }
  Request request;
  for (const auto& item : object.items()) {
    const std::string& key = item.key();
    const bool is_suites_own = key == "cases" || key == kFallbackKey;
    if (key == "description" || (is_suites_own && at_top)) continue;
    const auto* flag = std::ranges::find(kFlags, key, &Flag::name);
    if (is_suites_own || (flag != kFlags.end() && flag->for_whole_run && !at_top)) {
      throw BadInput(fmt::format("'{}' holds for the whole run; move it to the top", key));
    }
    const Axis* axis = find_axis(key);
    if (flag == kFlags.end() && axis == nullptr) refuse_key(key);
    if (item.value().is_null()) continue;
    try {
      if (axis == nullptr) {
        std::visit([&](auto member) { set(request.*member, item.value()); }, flag->member);
      } else {
        set(request.axes[key], axis->is_list() ? item.value() : Json(text_of(item.value())));
      }
    } catch (const BadInput& error) {
      throw BadInput(fmt::format("'{}' {}", key, error.what()));
    }
  }
  for (std::string& file : request.shapes) file = folder / file;
  if (request.model) request.model = folder / *request.model;
  return request;
}

// The parser would let the last of two equal keys win, silently.
Json parse_json(std::string_view text) {
  std::vector<std::set<std::string>> keys;
  const auto watch = [&](int depth, Json::parse_event_t event, const Json& value) {
    if (depth > 8) throw BadInput("it is nested too deeply to be a suite");
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::key && !keys.back().insert(value.get<std::string>()).second) {
      throw BadInput(fmt::format("'{:.40}' stands twice in one object", value.get<std::string>()));
    }
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    // Keeping nothing here avoids the library's search of the whole list after each object.
    return event != Json::parse_event_t::object_end;
  };
  try {
    const Json discarded = Json::parse(text, watch, true, true);
    return Json::parse(text, nullptr, true, true);
  } catch (const Json::exception& error) {
    const auto* syntax = dynamic_cast<const Json::parse_error*>(&error);
    if (syntax != nullptr) require_utf8_line(text, syntax->byte);
    const std::string_view message = error.what();
    throw BadInput(fmt::format("not valid JSON:{:.200}", message.substr(message.find(']') + 1)));
  }
}

}  // namespace

Suite parse_suite(std::string_view text, const fs::path& folder) {
  const Json top = parse_json(text);
  if (top.contains("model_type")) throw BadInput("it is a model's config.json; give it to --model");
  Suite suite;
  suite.common = read_request(top, true, folder);
  if (top.contains("description")) {
    if (!top.at("description").is_string()) throw BadInput("'description' takes text");
    suite.description = top.at("description").get<std::string>();
  }
  if (top.contains(kFallbackKey))
    blaming(kFallbackKey, [&] { set(suite.fp16_fallback, top.at(kFallbackKey)); });
  if (!top.contains("cases")) return suite;
  if (!top.at("cases").is_array() || top.at("cases").empty()) {
    throw BadInput("'cases' takes a list of one or more objects");
  }
  for (const Json& object : top.at("cases")) {
    suite.cases.push_back(blaming(fmt::format("case {}", suite.cases.size() + 1),
                                  [&] { return read_request(object, false, folder); }));
  }
  return suite;
}

Suite load_suite(const std::string& name) {
  Suite suite = blaming("--config " + name, [&] {
    std::error_code ignored;
    if (name == "-" || (fs::exists(name, ignored) && !fs::is_directory(name, ignored)))
      return parse_suite(InputFile(name).rest(kMostBytes), fs::path(name).parent_path());
    const auto shipped = std::ranges::find(shipped_suites(), lower_case(name), &EmbeddedFile::name);
    if (shipped == shipped_suites().end())
      throw BadInput("there is no such file, and the shipped suites are " + shipped_suite_names());
    return parse_suite(shipped->text, {});
  });
  suite.name = name;
  return suite;
}

std::string shipped_suite_names() {
  std::vector<std::string_view> names;
  for (const EmbeddedFile& suite : shipped_suites()) names.push_back(suite.name);
  return fmt::to_string(fmt::join(names, ", "));
}

}  // namespace gemmflops

#include "plan/read/trace_events.hpp"

#include <fmt/format.h>

#include <istream>
#include <streambuf>
#include <vector>

#include "util/errors.hpp"

namespace gemmflops {
namespace {

class ChunkBuffer : public std::streambuf {
 public:
  explicit ChunkBuffer(const NextChunk& next_chunk) : next_chunk_(next_chunk) {}

 private:
  int_type underflow() override {
    chunk_ = next_chunk_();
    setg(chunk_.data(), chunk_.data(), chunk_.data() + chunk_.size());
    return chunk_.empty() ? traits_type::eof() : traits_type::to_int_type(chunk_[0]);
  }

  const NextChunk& next_chunk_;
  std::string chunk_;
};

/// The events are the file's one array, or its "traceEvents".
class EventParser final : public nlohmann::json_sax<Json> {
 public:
  EventParser(bool (*wants_lists)(std::string_view),
              const std::function<void(const TraceEvent&)>& take)
      : wants_lists_(wants_lists), take_(take) {}

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool number_integer(number_integer_t value) override { return number(value); }
  bool number_unsigned(number_unsigned_t value) override { return number(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override {
    return number(value);
  }

  bool string(string_t& value) override {
    if (!open_lists_.empty()) open_lists_.back()->push_back(value);
    if (!in_event(0)) return true;
    if (key_ == "name") event_.name = value;
    if (key_ == "cat") event_.category = value;
    if (key_ == "ph") event_.phase = value;
    if (key_ == "pid") event_.process = value;
    if (key_ == "tid") event_.thread = value;
    return true;
  }

  bool key(string_t& name) override {
    key_ = name;
    if (in_event(0))
      in_args_ = name == "args" && (event_.name.empty() || wants_lists_(event_.name));
    return true;
  }

  bool start_object(std::size_t /*size*/) override {
    descend();
    if (in_event(0)) event_ = {};
    return true;
  }

  bool end_object() override {
    if (in_event(0)) take_(event_);
    --depth_;
    return true;
  }

  bool start_array(std::size_t /*size*/) override {
    if (!open_lists_.empty()) {
      open_lists_.push_back(&open_lists_.back()->emplace_back(Json::array()));
    } else if (in_event(1) && in_args_) {
      open_lists_.push_back(&(event_.lists[key_] = Json::array()));
    } else if (depth_ == 0 || (depth_ == 1 && events_depth_ == 0 && key_ == "traceEvents")) {
      events_depth_ = depth_ + 1;
    }
    descend();
    return true;
  }

  bool end_array() override {
    if (!open_lists_.empty()) open_lists_.pop_back();
    if (depth_-- == events_depth_) events_depth_ = 0;
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::detail::exception& error) override {
    const std::string_view message = error.what();
    throw BadInput(fmt::format("the trace is cut off or damaged:{:.200}",
                               message.substr(message.find(']') + 1)));
  }

 private:
  [[nodiscard]] bool in_event(int levels_down) const {
    return events_depth_ > 0 && depth_ == events_depth_ + 1 + levels_down;
  }

  void descend() {
    if (++depth_ > 64) throw BadInput("it is nested too deeply to be a trace");
  }

  bool number(auto value) {
    if (!open_lists_.empty()) open_lists_.back()->push_back(value);
    if (!in_event(0)) return true;
    if (key_ == "ts") event_.start = static_cast<double>(value);
    if (key_ == "dur") event_.duration = static_cast<double>(value);
    if (key_ == "pid") event_.process = std::to_string(value);
    if (key_ == "tid") event_.thread = std::to_string(value);
    return true;
  }

  bool (*wants_lists_)(std::string_view);
  const std::function<void(const TraceEvent&)>& take_;
  TraceEvent event_;
  std::string key_;
  std::vector<Json*> open_lists_;
  int depth_ = 0;
  int events_depth_ = 0;
  bool in_args_ = false;
};

}  // namespace

void read_trace_events(const NextChunk& next_chunk, bool (*wants_lists)(std::string_view name),
                       const std::function<void(const TraceEvent&)>& take) {
  ChunkBuffer buffer(next_chunk);
  std::istream stream(&buffer);
  EventParser parser(wants_lists, take);
  Json::sax_parse(stream, &parser);
}

}  // namespace gemmflops

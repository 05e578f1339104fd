#include "analyze/hosts.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>

#include "util/errors.hpp"
#include "util/groups.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

bool is_address(const std::string& host) {
  in6_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1 ||
         inet_pton(AF_INET6, host.substr(0, host.find('%')).c_str(), &address) == 1;
}

/// Lists and `hostname` differ in whether they give the domain.
std::string short_name(const std::string& host) {
  return is_address(host) ? host : host.substr(0, host.find('.'));
}

bool is_local(const std::string& host) {
  return short_name(lower_case(host)) == "localhost" || host == "::1" ||
         (is_address(host) && host.starts_with("127."));
}

/// Clouds name a host after its address: ip-10-0-0-7.
Text address_in(const std::string& name) {
  const std::string first = short_name(name);
  const std::vector<std::string_view> parts = split(first, '-');
  for (std::size_t i = 0; i + 4 <= parts.size(); ++i) {
    std::string address =
        fmt::format("{}.{}.{}.{}", parts[i], parts[i + 1], parts[i + 2], parts[i + 3]);
    if (is_address(address)) return address;
  }
  return std::nullopt;
}

/// Of `ssh://user@host:22`, `host:8` or `[::1]:22`.
std::string host_in(std::string_view word) {
  if (const std::size_t scheme = word.find("://"); scheme != std::string_view::npos)
    word.remove_prefix(scheme + 3);
  word.remove_prefix(word.rfind('@') + 1);
  if (is_address(std::string(word))) return std::string(word);
  if (word.find('[') != std::string_view::npos) {
    std::string inside(word.substr(1, word.find(']') - 1));
    if (is_address(inside)) return inside;
    throw BadInput("a range of hosts; write it out with `scontrol show hostnames`");
  }
  word = word.substr(0, word.find_first_of(":/"));
  return std::string(word.substr(0, word.find_last_not_of('.') + 1));
}

std::string without_comment(std::string_view line) {
  std::size_t slashes = line.find("//");
  while (slashes != std::string_view::npos && slashes > 0 && line[slashes - 1] == ':')
    slashes = line.find("//", slashes + 2);
  return std::string(line.substr(0, std::min(line.find('#'), slashes)));
}

void add_hosts_in(std::string_view line, Groups<std::string>& hosts) {
  std::string text = without_comment(line);
  if (!is_utf8(text)) throw BadInput(kSaveAsUtf8);
  for (const char* gap : {"\t", "\r", ",", ";", "\"", "'", "\u00a0"})
    text = replace_all(text, gap, " ");
  text = replace_all(text, "=", " = ");
  std::vector<std::string_view> words = split(text, ' ');
  std::erase(words, "");
  for (std::size_t i = 0; i < words.size(); ++i) {
    // MPI's files add `slots=8`, `slots = 8` or a bare count. In `host:ifhn=x`, the host stays.
    const bool is_key =
        i + 1 < words.size() && words[i + 1] == "=" && words[i].find(':') == std::string_view::npos;
    if (is_key || words[i] == "=" || (i > 0 && (words[i - 1] == "=" || all_digits(words[i]))))
      continue;
    if (const std::string host = host_in(words[i]); !host.empty()) hosts[host] = host;
  }
}

}  // namespace

std::vector<std::string> parse_hosts(std::string_view text) {
  Groups<std::string> hosts;
  std::size_t number = 0;
  for (const std::string_view line :
       split(text, text.find('\n') == std::string_view::npos ? '\r' : '\n'))
    blaming(fmt::format("line {}", ++number), [&] { add_hosts_in(line, hosts); });
  if (hosts.values().empty()) throw BadInput("it names no host");
  return std::move(hosts.values());
}

HostMatcher::HostMatcher(const std::map<std::string, bool>& in_rows,
                         const std::vector<std::string>& listed, const Text& own) {
  for (const auto& [host, measured] : in_rows) {
    const std::string name = lower_case(host);
    by_name_[name] |= measured;
    by_alias_[short_name(name)] |= measured;
    if (const Text address = address_in(name)) by_alias_[*address] |= measured;
  }
  // localhost is this machine or, if the rows were made elsewhere, the one host that made them all.
  if (own) local_ = find(*own);
  const auto fits = [&](const std::string& entry) { return find(entry).has_value(); };
  if (!local_ && in_rows.size() == 1 && std::ranges::none_of(listed, fits))
    local_ = in_rows.begin()->second;
}

std::optional<bool> HostMatcher::find(const std::string& entry) const {
  const std::string name = lower_case(entry);
  std::optional<bool> found = is_local(name) ? local_ : std::nullopt;
  for (const auto& [table, key] :
       {std::pair{&by_name_, name}, {&by_name_, short_name(name)}, {&by_alias_, name}}) {
    if (const auto host = table->find(key); host != table->end())
      found = found.value_or(false) || host->second;
  }
  return found;
}

bool HostMatcher::measured(const std::string& entry) const { return find(entry).value_or(false); }

Text HostMatcher::why_unmatched(const std::string& entry) const {
  if (find(entry) || by_name_.empty() || !(is_local(entry) || is_address(entry)))
    return std::nullopt;
  return fmt::format("can't be matched, as {}; list the name that `hostname` prints there",
                     is_local(entry)
                         ? "no row is from this machine, and nothing says which other it means"
                         : "rows have their hosts' names and not their addresses");
}

}  // namespace gemmflops

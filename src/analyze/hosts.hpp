// The hosts that `check --hosts` expects, against those that rows name.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/row.hpp"

namespace gemmflops {

/// The names and addresses in a host file of Slurm, MPI or pdsh. Throws BadInput with the line.
std::vector<std::string> parse_hosts(std::string_view text);

/// Rows have what `hostname` prints, and no name server is asked what else a host is called.
class HostMatcher {
 public:
  /// `in_rows` says of each host whether it measured anything. `own` is this machine's name.
  HostMatcher(const std::map<std::string, bool>& in_rows, const std::vector<std::string>& listed,
              const Text& own);

  [[nodiscard]] bool measured(const std::string& entry) const;

  /// Set if the entry fits no row's host, and might yet be one of them under another name.
  [[nodiscard]] Text why_unmatched(const std::string& entry) const;

 private:
  /// Empty if no row's host fits.
  [[nodiscard]] std::optional<bool> find(const std::string& entry) const;

  std::map<std::string, bool> by_name_;
  /// By the name without its domain, or the address that the name spells.
  std::map<std::string, bool> by_alias_;
  std::optional<bool> local_;
};

}  // namespace gemmflops

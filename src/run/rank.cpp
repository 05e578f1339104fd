#include "run/rank.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "core/environment.hpp"
#include "util/errors.hpp"
#include "util/text.hpp"

namespace gemmflops {
namespace {

/// The first of these variables that holds a count.
std::optional<int> count_in(std::initializer_list<const char*> variables) {
  for (const char* variable : variables) {
    const char* text = std::getenv(variable);
    const std::optional<int> count = text == nullptr ? std::nullopt : to_number<int>(text);
    if (count >= 0) return count;
  }
  return std::nullopt;
}

std::optional<Rank> slurm_rank() {
  const std::optional<int> number = count_in({"SLURM_PROCID"});
  // A batch script and salloc's shell have the job's variables too, but are no step's task.
  const bool in_script =
      number == 0 && count_in({"SLURM_JOB_ID"}) && !count_in({"SLURM_STEP_ID", "SLURM_STEPID"});
  if (!number || in_script) return std::nullopt;
  const int count = count_in({"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"}).value_or(1);
  return Rank{*number, count, count_in({"SLURM_LOCALID"}).value_or(0),
              count > count_in({"SLURM_STEP_NUM_NODES", "SLURM_NNODES"}).value_or(count)};
}

}  // namespace

// mpirun's come first: inside a Slurm job, its ranks also inherit Slurm's variables. The names are
// those of Open MPI, MVAPICH and PMI, whose local ones differ between Hydra and Cray.
Rank Rank::from_environment() {
  Rank rank = slurm_rank().value_or(Rank{});
  if (const auto number = count_in({"OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMI_RANK"})) {
    const auto count = count_in({"OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "PMI_SIZE"});
    const auto local_number = count_in({"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK",
                                        "MPI_LOCALRANKID", "PMI_LOCAL_RANK"});
    const auto local_count = count_in({"OMPI_COMM_WORLD_LOCAL_SIZE", "MV2_COMM_WORLD_LOCAL_SIZE",
                                       "MPI_LOCALNRANKS", "PMI_LOCAL_SIZE"});
    rank = {*number, count.value_or(1), local_number.value_or(rank.local_number),
            local_count ? *local_count > 1 : rank.hosts_are_shared};
  }
  rank.hosts_are_shared = rank.hosts_are_shared || rank.local_number > 0;
  return rank;
}

std::string Rank::own_file(const std::string& pattern) const {
  const auto has = [&](const char* part) { return pattern.find(part) != std::string::npos; };
  if (count > 1 && !has("{rank}") && (hosts_are_shared || !has("{host}"))) {
    throw BadInput(fmt::format(
        "--output {}: several of the {} ranks would write it; put {{rank}} in its name{}", pattern,
        count, hosts_are_shared ? "" : ", or {host} with one rank a host"));
  }
  return replace_all(replace_all(pattern, "{rank}", std::to_string(number)), "{host}",
                     host_name().value_or("unknown"));
}

Shard Shard::parse(std::string_view text, const Rank& rank) {
  if (lower_case(trim(text)) == "auto") {
    if (rank.number >= rank.count) {
      throw BadInput(
          fmt::format("the launcher gives rank {}, but no count above it; write I/N", rank.number));
    }
    return {rank.number, rank.count, true};
  }
  const std::vector<std::string_view> parts = split(text, '/');
  const std::optional<int> number = to_number<int>(parts[0]);
  const std::optional<int> count = to_number<int>(parts.back());
  if (parts.size() != 2 || !number || !count || *number < 0 || *number >= *count) {
    throw BadInput("write auto, or I/N with I from 0 to N-1, such as 0/4");
  }
  return {*number, *count};
}

std::vector<Case> Shard::share_of(std::vector<Case> cases) const {
  int position = 0;
  std::erase_if(cases, [&](const Case&) { return position++ % count != number; });
  return cases;
}

}  // namespace gemmflops

#include <fmt/format.h>

#include "analyze/check.hpp"
#include "analyze/compare.hpp"
#include "analyze/hosts.hpp"
#include "tests/support/cases.hpp"
#include "tests/support/rows.hpp"

namespace gemmflops::test {
namespace {

using Rows = std::vector<Row>;

Row taking(double time_ms, double noise_pct = 0.5) {
  Row row = measured_row();
  row.time_ms = time_ms;
  row.noise_pct = noise_pct;
  return row;
}

Row with_status(Row row, const char* status) {
  row.status = status;
  row.time_ms = row.gflops = std::nullopt;
  return row;
}

std::string verdicts(const Rows& before, const Rows& after, bool strict = false) {
  std::string words;
  for (const RowChange& pair : compare_rows(before, after, 3).rows) {
    words += fmt::format("{}{} ", kChangeNames.at(static_cast<std::size_t>(pair.change)),
                         pair.fails(strict) ? "!" : "");
  }
  return words;
}

TEST(Compare, AChangeMustPassTheToleranceAndTheNoise) {
  EXPECT_EQ(verdicts({taking(1)}, {taking(1.02)}), "same ");
  EXPECT_EQ(verdicts({taking(1)}, {taking(0.9)}), "faster ");
  EXPECT_EQ(verdicts({taking(1)}, {taking(1.1)}), "slower! ");
  EXPECT_EQ(verdicts({taking(1)}, {taking(1.1, 20)}), "noisy ");
  EXPECT_EQ(verdicts({taking(1, 20)}, {taking(1)}, true), "noisy! ");
  EXPECT_EQ(verdicts({taking(1, 90)}, {taking(30, 90)}), "slower! ");
  EXPECT_EQ(verdicts({taking(1)}, {taking(1), taking(1.01), taking(1), taking(1), taking(9)}),
            "same ");
}

Row disturbed(Row row) {
  row.busy_pct = 48;
  return row;
}

TEST(Compare, ABusyDeviceIsNotASlowOne) {
  EXPECT_EQ(verdicts({taking(1)}, {disturbed(taking(2))}), "disturbed ");
  EXPECT_EQ(verdicts({taking(1)}, {disturbed(taking(2))}, true), "disturbed! ");
  EXPECT_EQ(verdicts({disturbed(taking(2))}, {taking(1)}), "disturbed ");
  EXPECT_EQ(verdicts({disturbed(taking(1))}, {taking(2)}), "slower! ");
  EXPECT_EQ(verdicts({taking(2)}, {disturbed(taking(1))}), "faster ");
  EXPECT_EQ(verdicts({taking(1)}, {disturbed(taking(2)), disturbed(taking(2)), taking(1)}),
            "same ");
}

TEST(Check, ABusyCardIsNotASlowOneAndSetsNoStandard) {
  const auto card = [](const char* device, double gflops) {
    Row row = measured_row();
    row.device = row.device_uuid = device;
    row.gflops = row.peak_pct = gflops;
    return row;
  };
  const auto findings = [](const Rows& rows, Real floor_pct = std::nullopt) {
    Standards standards;
    standards.min_peak_pct = floor_pct;
    std::string words;
    for (const Finding& found : check_rows(rows, standards).findings) {
      words += found.kind + ' ' + found.device.value_or("") + ' ';
    }
    return words;
  };
  EXPECT_EQ(findings({card("0", 80), card("1", 80), card("2", 60), disturbed(card("3", 40)),
                      disturbed(card("4", 40)), disturbed(card("5", 79))}),
            "slow 2 disturbed 3 disturbed 4 ");
  EXPECT_EQ(findings({card("0", 80), disturbed(card("1", 40)), card("1", 80)}), "");
  EXPECT_EQ(findings({disturbed(card("0", 40))}, 50), "disturbed 0 ");
}

TEST(Compare, LostRowsAndLostAccuracyFail) {
  Row other = taking(1);
  other.m = 16;
  EXPECT_EQ(verdicts({taking(1), other}, {taking(1)}), "same missing! ");
  EXPECT_EQ(verdicts({taking(1)}, {taking(1), other}), "same new ");
  const Row declined = with_status(taking(1), status::kUnsupported);
  EXPECT_EQ(verdicts({taking(1)}, {declined}), "broken! ");
  EXPECT_EQ(verdicts({declined}, {declined}), "same ");
  EXPECT_EQ(verdicts({declined}, {taking(1)}), "fixed ");
  EXPECT_EQ(verdicts({taking(1)}, {taking(1), with_status(taking(1), status::kWrong)}), "broken! ");
  EXPECT_EQ(verdicts({taking(1)}, {with_status(taking(1), status::kOk)}), "missing! ");
  Row rough = taking(0.5);
  rough.rel_error = 3e-4;
  EXPECT_EQ(verdicts({taking(1)}, {rough}), "less_accurate! ");
}

TEST(Compare, PlaceCountsOnlyWhereAFileHoldsSeveral) {
  Row elsewhere = taking(2);
  elsewhere.host = "other";
  elsewhere.driver = "600.1";
  elsewhere.calls = 5;
  EXPECT_EQ(verdicts({taking(2)}, {elsewhere}), "same ");
  EXPECT_EQ(verdicts({taking(1), elsewhere}, {elsewhere}), "missing! same ");
  const std::vector<SetupChange> setup = compare_rows(Rows{taking(1)}, Rows{elsewhere}, 3).setup;
  ASSERT_EQ(setup.size(), 2U);
  EXPECT_TRUE(setup[1].field == "driver" && setup[1].before == "none" && setup[1].after == "600.1");
}

Row built(double time_ms, const char* digest, const Text& flags = {}) {
  Row row = taking(time_ms);
  row.plugin_digest = digest;
  row.plugin_flags = flags;
  row.timestamp = digest;
  return row;
}

TEST(Compare, TwoBuildsOfAPluginAreNoRepeats) {
  EXPECT_EQ(verdicts({built(1, "a")}, {built(2, "b", "-DX")}), "slower! ");
  EXPECT_EQ(verdicts({taking(2)}, {built(1, "b")}), "faster ");
  EXPECT_EQ(verdicts({built(1, "a")}, {built(1, "a"), built(1, "a"), built(2, "b")}),
            "same slower! ");
  EXPECT_EQ(verdicts({built(1, "b"), built(9, "a")}, {built(2, "c")}), "slower! ");
  EXPECT_EQ(verdicts({built(1, "a"), built(9, "b")}, {built(1, "a"), built(9, "b")}), "same same ");
  const Rows tiles{built(1, "a", "-DT=8"), built(9, "b", "-DT=4")};
  EXPECT_EQ(verdicts(tiles, {built(9, "c", "-DT=4"), built(2, "d", "-DT=8")}), "slower! same ");
  EXPECT_EQ(verdicts(tiles, {built(9, "c", "-DT=4"), built(2, "d", "-DT=2")}),
            "missing! same new ");
}

Rows node(const std::vector<double>& tflops, const std::string& host = "n1") {
  Rows rows;
  for (const double speed : tflops) {
    Row row = measured_row();
    row.host = host;
    row.device = std::to_string(rows.size());
    row.device_uuid = fmt::format("GPU-{}-{}", host, rows.size());
    row.gflops = 1e3 * speed;
    row.peak_pct = speed / 0.195;
    rows.push_back(row);
  }
  return rows;
}

std::string findings(const Rows& rows, const Standards& standards = {}) {
  std::string words;
  for (const Finding& finding : check_rows(rows, standards).findings) {
    words += fmt::format("{} {};", finding.kind,
                         finding.device_uuid.value_or(finding.host.value_or("")));
  }
  return words;
}

TEST(Check, TheMedianTheFloorAndTheCountEachCatchTheirFault) {
  const Standards standards{10, 55, 8, {}};
  std::vector<double> speeds(8, 19.2);
  EXPECT_EQ(findings(node(speeds), standards), "");
  speeds[5] = 6.7;
  EXPECT_EQ(findings(node(speeds)), "slow GPU-n1-5;");
  EXPECT_EQ(findings(node(std::vector(8, 6.7))), "");
  EXPECT_EQ(check_rows(node(std::vector(8, 6.7)), standards).findings.size(), 8U);
  EXPECT_EQ(findings(node(std::vector(7, 19.2)), standards), "count ;");
}

TEST(Check, ACardIsHeldOnlyAgainstItsOwnModelAndCase) {
  Rows rows = node({19.2, 19.2, 19.2, 6.7, 6.7});
  rows[3].device_name = "Smaller";
  rows[4].k = 8;
  EXPECT_EQ(findings(rows), "");
  rows[3].device_name = rows[0].device_name;
  rows[3].processors = 40;
  rows.push_back(with_status(rows[0], status::kTooSlow));
  rows.back().device_uuid = "GPU-n1-4";
  EXPECT_EQ(findings(rows), "slow GPU-n1-3;slow GPU-n1-4;");
}

TEST(Check, HeatAndFaultsAreNamedAndAPowerCapIsNot) {
  Rows rows = node(std::vector(4, 19.2));
  rows[0].throttle = "power_cap";
  rows[1].throttle = "power_cap; sw_thermal";
  rows[2].throttle = "power_brake";
  rows[3] = with_status(rows[3], status::kWrong);
  EXPECT_EQ(findings(rows), "throttled GPU-n1-1;throttled GPU-n1-2;wrong GPU-n1-3;");
}

TEST(Check, AHostWithADeadDriverOrOnlyACpuOrNoFileIsNamed) {
  Rows rows = node({19.2}, "n1.cluster.example");
  rows.push_back(with_status(node({0}, "dead")[0], status::kError));
  rows.back().kernel = rows.back().device_uuid = std::nullopt;
  rows.push_back(node({0.1}, "driverless")[0]);
  rows.back().device = "cpu";
  rows.back().device_name = "CPU";
  EXPECT_EQ(
      findings(rows,
               {10,
                {},
                {},
                parse_hosts("# rack 1\r\nN1 slots=8\r\ndead:8, driverless\n\nabsent\nabsent")}),
      "error dead;host dead;host driverless;host absent;");
  EXPECT_TRUE(contains(refusal_of([] { parse_hosts("a\nn[1-4]"); }), "line 2"));
}

TEST(Check, HostFilesAsPeopleWriteThemGiveTheSameHosts) {
  for (const char* text : {"root@n1\nme@corp@n2:22", "n1 slots = 8 max-slots= 9\nn2\tslots =8",
                           "// rack 1: n3\nn1 // was n4\nn2// [spare]",
                           "ssh://me@n1:22/ // old\n'n2.'", "n1 8\nn2:ifhn=fast"}) {
    EXPECT_EQ(parse_hosts(text), (std::vector<std::string>{"n1", "n2"})) << text;
  }
  EXPECT_EQ(parse_hosts("me@10.0.0.7:8 fe80::1 [2001:db8::2]:22"),
            (std::vector<std::string>{"10.0.0.7", "fe80::1", "2001:db8::2"}));
  EXPECT_TRUE(
      contains(refusal_of([] { parse_hosts("n1 # \xe4\nn\xe4"); }), "line 2: it is not UTF-8"));
}

TEST(Check, AnAddressOrLocalhostIsMatchedOrSaysWhyNot) {
  const auto messages = [](const std::vector<std::string>& in_rows, const char* listed,
                           const char* own) {
    Rows rows;
    for (const std::string& host : in_rows) rows.push_back(node({19.2}, host)[0]);
    std::string words;
    for (const Finding& finding : check_rows(rows, {10, {}, {}, parse_hosts(listed), own}).findings)
      words += finding.host.value_or("") + ": " + finding.message + '\n';
    return words;
  };
  EXPECT_EQ(messages({"ip-10-0-0-7.internal", "10.0.0.8"}, "10.0.0.7 10.0.0.8", "laptop"), "");
  EXPECT_EQ(messages({"n1.example", "n2"}, "localhost 127.0.0.1 ::1 n2", "n1"), "");
  EXPECT_EQ(messages({"n1"}, "localhost", "laptop"), "");
  EXPECT_TRUE(contains(messages({"10", "10.0.0.8"}, "10.0.0.7", "laptop"),
                       "10.0.0.7: can't be matched, as rows have"));
  // Another host's rows must not vouch for one that is silent.
  EXPECT_TRUE(contains(messages({"n2"}, "localhost n2", "n1"),
                       "localhost: can't be matched, as no row is from this machine"));
  EXPECT_TRUE(contains(messages({"n1", "n2"}, "localhost", "laptop"), "`hostname`"));
}

TEST(Check, RandomHostListsGiveBareNames) {
  std::mt19937 random(13);
  int names = 0;
  for (int round = 0; round < 2000; ++round) {
    refusal_of([&] {
      for (const std::string& host : parse_hosts(mutated("a1 slots=2\nb.c:4,d # e\n", random))) {
        const bool is_ipv6 = host.find("::") != std::string::npos;
        EXPECT_TRUE(!host.empty() &&
                    host.find_first_of(is_ipv6 ? " \t\n,#=" : " \t\n,:#=") == std::string::npos)
            << host;
        ++names;
      }
    });
  }
  EXPECT_GT(names, 2000);
}

}  // namespace
}  // namespace gemmflops::test

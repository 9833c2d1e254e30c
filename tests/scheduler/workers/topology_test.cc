#include "scheduler/workers/topology.h"

#include "tests/support/testing.h"

namespace jobtracker {
namespace {

TEST(Topology, IgnoresCasePortAndFinalDot) {
  Topology topology;
  const HostId host = topology.Resolve("n1.example.com");
  for (const char* name :
       {"N1.Example.COM", "n1.example.com.", "n1.example.com:9866", "n1"}) {
    EXPECT_EQ(topology.Resolve(name), host) << name;
  }
  EXPECT_EQ(topology.Resolve("[2001:db8::1]:9866"),
            topology.Resolve("2001:DB8::1"));
  EXPECT_EQ(topology.Resolve(""), kNoHost);
}

TEST(Topology, KeepsFullNamesAndAddressesApart) {
  Topology topology;
  const HostId first = topology.Resolve("n1");
  EXPECT_EQ(topology.Resolve("n1.east.example"), first);
  EXPECT_NE(topology.Resolve("n1.west.example"), first);
  EXPECT_NE(topology.Resolve("192.0.2.1"), topology.Resolve("192.0.2.2"));
  EXPECT_NE(topology.Resolve("192"), topology.Resolve("192.0.2.1"));
}

TEST(Topology, OneJobsNamesDoNotRenameAWorkersHost) {
  Topology topology;
  const HostId host = topology.Resolve("n1");
  EXPECT_EQ(topology.ResolveLocation("n1.old.example"), host);
  EXPECT_EQ(topology.ResolveLocation("n1.new.example"), host);
}

TEST(Topology, AShortNameThatFitsTwoHostsIsNeither) {
  Topology topology;
  topology.Resolve("n1.east.example");
  topology.Resolve("n1.west.example");
  EXPECT_FALSE(topology.Find("n1").has_value());
}

TEST(Topology, TakesRacksAndAliasesFromTheConfiguration) {
  Topology topology;
  topology.Configure({{"a", "/r1"}, {"b", "r1"}}, {{"192.0.2.1", "a"}});
  const HostId a = topology.Resolve("192.0.2.1");
  const HostId b = topology.Resolve("b");
  EXPECT_EQ(topology.name(a), "a");
  EXPECT_EQ(topology.rack(a), topology.rack(b));
  topology.SetWorkerRack(b, "/r2");
  EXPECT_EQ(topology.rack_name(topology.rack(b)), "/r2");
  topology.Configure({}, {});
  EXPECT_EQ(topology.rack(a), kNoRack);
}

TEST(Topology, ASplitCannotMakeAWorkersShortNameAmbiguous) {
  Topology topology;
  const HostId worker = topology.Resolve("node1.corp");
  EXPECT_NE(topology.ResolveLocation("node1.other"), worker);
  EXPECT_EQ(topology.ResolveLocation("node1"), worker);
}

}  // namespace
}  // namespace jobtracker

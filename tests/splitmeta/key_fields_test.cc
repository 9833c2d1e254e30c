// tests/interop/test_streaming_parity.py compares these with Hadoop itself.

#include "splitmeta/key_fields.h"

#include <string>
#include <vector>

#include "tests/support/testing.h"

namespace jobtracker {
namespace {

void ExpectOrder(const char* options, const std::vector<std::string>& keys,
                 const char* separator = ",") {
  const KeyFields fields = Must(KeyFields::Parse(options, separator));
  for (size_t a = 0; a < keys.size(); ++a) {
    for (size_t b = 0; b < keys.size(); ++b) {
      EXPECT_EQ(fields.Compare(keys[a], keys[b]) < 0, a < b)
          << options << ": " << keys[a] << " and " << keys[b];
    }
  }
}

TEST(KeyFields, OrdersAsSortDoes) {
  ExpectOrder("", {"", "10", "9", "\xff"});
  ExpectOrder("-n", {"", "-10", "-9.5", "-.1", "none", "0.05", ".5", "   2",
                     "010", "99999999999999999998", "99999999999999999999"});
  ExpectOrder("-rn", {"10", "9", "-1"});
  ExpectOrder("-k2,2nr -k 1,1", {"b,10", "a,9", "b,9", "a"});
  ExpectOrder("-r -k1,1n -k2", {"2,b", "2,a,b", "2,a", "10,z"});
  ExpectOrder("-k1.2,1.3", {"z", "zaaz", "aaba"});
  ExpectOrder("-k3,3", {"c::c::a", "a::a::b"}, "::");
}

TEST(KeyFields, RefusesWhatHadoopWouldIgnore) {
  for (const char* options :
       {"-f", "-t, -k1", "k1,1", "-k", "-k0", "-k1.0", "-k2,1", "-k1,1g",
        "-k1,", "-", "-k99999999999"}) {
    EXPECT_THAT(ErrorOf(KeyFields::Parse(options, "")),
                ::testing::HasSubstr("which is not -n, -r or -k"))
        << options;
  }
}

}  // namespace
}  // namespace jobtracker

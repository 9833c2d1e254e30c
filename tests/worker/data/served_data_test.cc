#include "worker/data/served_data.h"

#include "base/clock.h"
#include "proto/data_grant.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

TEST(ServedData, GrantsExpireByTheTrackersClock) {
  using std::chrono::hours;
  const auto data = Must(ServedData::Create({}));
  const auto grant_until = [](Time expiry) {
    v1::DataGrant grant;
    grant.set_expiry_time_ms(ToMillis(expiry));
    return SignDataGrant(Hmac("key"), grant);
  };
  EXPECT_FALSE(data->Authenticate(grant_until(Now() + hours(1))).ok());

  for (const hours skew : {hours(-5), hours(0), hours(5)}) {
    v1::RegisterResponse session;
    session.set_data_key("key");
    session.set_time_ms(ToMillis(Now() + skew));
    data->BeginSession(session);
    EXPECT_OK(
        data->Authenticate(grant_until(Now() + skew + hours(1))).status());
    EXPECT_TRUE(absl::IsUnauthenticated(
        data->Authenticate(grant_until(Now() + skew - hours(1))).status()));
  }
}

}  // namespace
}  // namespace jobtracker

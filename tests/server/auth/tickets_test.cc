// The expected values come from Python's hmac and hashlib. If one changes, what
// trackers have already issued stops working.

#include "server/auth/tickets.h"

#include "absl/strings/escaping.h"
#include "tests/support/testing.h"

namespace jobtracker {
namespace {

class TicketsTest : public ::testing::Test {
 protected:
  static constexpr const char* kJob = "job_202601311200_0001";
  static constexpr const char* kAttempt =
      "attempt_202601311200_0001_m_000000_0";
  static constexpr const char* kJobFile =
      "jobtracker:/job_202601311200_0001/job.pb";

  absl::Status CheckReport(uint64_t session, uint64_t ticket) const {
    v1::HeartbeatRequest request;
    request.set_session(session);
    v1::AttemptReport& report = *request.add_attempts();
    report.set_attempt_id(kAttempt);
    report.set_ticket(ticket);
    return tickets.CheckReports(request);
  }

  const Tickets tickets{"secret"};
};

TEST(Hmac, GivesTheSecondVectorOfRfc4231EachTime) {
  const Hmac hmac("Jefe");
  for (int i = 0; i < 2; ++i) {
    const Hmac::Digest digest = hmac.Sign("what do ya want for nothing?");
    EXPECT_EQ(
        absl::BytesToHexString({digest.data(), digest.size()}),
        "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
  }
}

TEST_F(TicketsTest, EachUseHasItsOwnKey) {
  EXPECT_EQ(tickets.ForAttempt(7, kAttempt), 0x94d779a4ce4e1451);
  EXPECT_EQ(tickets.ForJobId(kJob, "etl"), 0x8b64216c4ce9729d);
  EXPECT_EQ(tickets.ShuffleKey(kJobFile, "uuid"),
            "c3a242cab5f3de0acb9dbbfb2f22a469");
  EXPECT_EQ(tickets.SignPass("digest", "etl:1000:"),
            "e1292fe03c4a15842e438a8ba709fff3");
  // These two sign the same bytes.
  EXPECT_NE(tickets.ForAttempt(7, "etl"), tickets.ForJobId("7", "etl"));
}

TEST_F(TicketsTest, AreGoodOnlyForWhatTheyWereIssuedFor) {
  const uint64_t of_attempt = tickets.ForAttempt(7, kAttempt);
  EXPECT_OK(CheckReport(7, of_attempt));
  EXPECT_TRUE(absl::IsPermissionDenied(CheckReport(8, of_attempt)));
  EXPECT_FALSE(CheckReport(7, Tickets("other").ForAttempt(7, kAttempt)).ok());

  const uint64_t of_job = tickets.ForJobId(kJob, "etl");
  EXPECT_TRUE(tickets.IsForJobId(of_job, kJob, "etl"));
  EXPECT_FALSE(tickets.IsForJobId(of_job, kJob, "reports"));

  const std::string signature = tickets.SignPass("digest", "etl:1000:");
  EXPECT_TRUE(tickets.IsPassSignature(signature, "digest", "etl:1000:"));
  EXPECT_FALSE(tickets.IsPassSignature(signature, "digest", "etl:2000:"));
  EXPECT_FALSE(tickets.IsPassSignature(signature, "renewed", "etl:1000:"));
  EXPECT_FALSE(tickets.IsPassSignature("", "digest", "etl:1000:"));
}

TEST_F(TicketsTest, WhatTheFirstReleaseIssuedStaysValid) {
  EXPECT_OK(CheckReport(7, 0x8bb83e21fbcece9d));
  EXPECT_FALSE(CheckReport(8, 0x8bb83e21fbcece9d).ok());
  EXPECT_TRUE(tickets.IsForJobId(0xe3ae0d31bed1a38f, kJob, "etl"));
  EXPECT_EQ(tickets.ShuffleKey(kJobFile, /*job_uuid=*/""), "328a46bd0bd9c714");
  EXPECT_TRUE(tickets.IsPassSignature("f48e9930e10e442bc4727300e46cdd91",
                                      "digest", "etl:1000:"));
}

}  // namespace
}  // namespace jobtracker

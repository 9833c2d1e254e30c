#include "client/job_tokens.h"

#include <map>
#include <utility>

#include "base/kerberos.h"
#include "base/status.h"
#include "catalog/metastore.h"
#include "storage/hdfs/name_nodes.h"

namespace jobtracker {
namespace {

// By Token.issuer.
using IssuersByName = std::map<std::string, std::unique_ptr<TokenIssuer>>;

absl::StatusOr<IssuersByName> IssuersOf(const v1::JobSpec& spec) {
  IssuersByName issuers;
  const HdfsSettings settings(spec.hdfs_settings().begin(),
                              spec.hdfs_settings().end());
  for (const std::string& root : spec.token_issuers()) {
    const Path path(root);
    ASSIGN_OR_RETURN(HdfsCluster cluster,
                     FindHdfsCluster(settings, path.scheme(),
                                     std::string(path.authority())));
    issuers[root] = std::make_unique<NameNodes>(std::move(cluster));
  }
  for (const MetastoreAccess& access :
       {MetastoreAccess::Of(spec.command().output_table()),
        MetastoreAccess::Of(spec.deferred_input().table())}) {
    if (access.principal.empty()) continue;
    ASSIGN_OR_RETURN(issuers[access.address], OpenMetastoreTokens(access));
  }
  return issuers;
}

// Returns the principal that the tokens must name as their renewer.
absl::StatusOr<std::string> AskForRenewal(Connection& tracker,
                                          const IssuersByName& issuers,
                                          const WarningSink& warn) {
  v1::GetTokenRenewalRequest request;
  for (const auto& [name, issuer] : issuers) request.add_issuers(name);
  const auto renewal = tracker.Call<v1::TokenRenewal>(request);
  if (absl::IsUnimplemented(renewal.status())) {
    return Invalid("the tracker is too old for a job that needs Kerberos");
  }
  RETURN_IF_ERROR(renewal.status());
  constexpr const char* kConsequence =
      "; the job fails if it outlasts that token, which usually lasts a day";
  if (renewal->renewer().empty()) {
    warn(absl::StrCat(
        "the tracker has no Kerberos credentials, so it renews no token",
        kConsequence));
    return KerberosPrincipal();
  }
  for (const std::string& issuer : renewal->unknown_issuers()) {
    warn(absl::StrCat("the tracker is not configured for ", issuer,
                      ", so it does not renew the token", kConsequence));
  }
  return renewal->renewer();
}

}  // namespace

absl::StatusOr<JobTokens> JobTokens::Fetch(Connection& tracker,
                                           const v1::JobSpec& spec,
                                           const WarningSink& warn) {
  JobTokens tokens;
  ASSIGN_OR_RETURN(IssuersByName issuers, IssuersOf(spec));
  if (issuers.empty()) return tokens;
  ASSIGN_OR_RETURN(const std::string renewer,
                   AskForRenewal(tracker, issuers, warn));
  for (auto& [name, issuer] : issuers) {
    absl::StatusOr<std::string> text = issuer->FetchToken(renewer);
    if (!text.ok()) {
      tokens.Cancel();
      return Annotate("cannot fetch a delegation token", text.status());
    }
    if (text->empty()) continue;
    v1::Token& token = *tokens.secrets_.add_tokens();
    token.set_issuer(name);
    token.set_text(*std::move(text));
    tokens.issuers_.push_back(std::move(issuer));
  }
  return tokens;
}

void JobTokens::Cancel() {
  for (int i = 0; i < secrets_.tokens_size(); ++i) {
    issuers_[i]->CancelToken(secrets_.tokens(i).text()).IgnoreError();
  }
}

}  // namespace jobtracker

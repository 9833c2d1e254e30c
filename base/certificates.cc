#include "base/certificates.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "base/files.h"
#include "base/secrets.h"
#include "base/status.h"

namespace jobtracker {
namespace {

template <typename T, auto kFree>
struct Freer {
  void operator()(T* object) const { kFree(object); }
};
template <typename T, auto kFree>
using Owned = std::unique_ptr<T, Freer<T, kFree>>;

using Bio = Owned<BIO, BIO_free>;
using Certificate = Owned<X509, X509_free>;
using Key = Owned<EVP_PKEY, EVP_PKEY_free>;

constexpr const char* kServerName = "jobtracker.internal";
constexpr size_t kMaxPemBytes = 512 << 10;

// `write(BIO*)` is one of OpenSSL's PEM writers.
template <typename Write>
std::string ToPem(Write write) {
  const Bio out(BIO_new(BIO_s_mem()));
  write(out.get());
  char* text = nullptr;
  const auto size = BIO_get_mem_data(out.get(), &text);
  return {text, static_cast<size_t>(size)};
}

std::string ToPem(const Certificate& certificate) {
  return ToPem([&](BIO* out) { PEM_write_bio_X509(out, certificate.get()); });
}

std::string ToPem(const Key& key) {
  return ToPem([&](BIO* out) {
    PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr,
                             nullptr);
  });
}

using Extensions = std::vector<std::pair<int, std::string>>;

// Null if it fails. With no `issuer`, the certificate is self-signed.
Certificate Issue(const std::string& name, const Key& key,
                  const Extensions& extensions, X509* issuer,
                  const Key& issuer_key) {
  Certificate made(X509_new());
  X509* const x = made.get();
  if (issuer == nullptr) issuer = x;
  // Valid from the start of time, so that a wrong clock locks no one out.
  bool ok =
      X509_set_version(x, X509_VERSION_3) &&
      ASN1_INTEGER_set_uint64(X509_get_serialNumber(x), RandomNumber() | 1) &&
      ASN1_TIME_set_string_X509(X509_getm_notBefore(x), "19700101000000Z") &&
      ASN1_TIME_set_string_X509(X509_getm_notAfter(x), "99991231235959Z") &&
      X509_NAME_add_entry_by_txt(
          X509_get_subject_name(x), "CN", MBSTRING_ASC,
          reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0) &&
      X509_set_issuer_name(x, X509_get_subject_name(issuer)) &&
      X509_set_pubkey(x, key.get());
  X509V3_CTX context = {};
  X509V3_set_ctx(&context, issuer, x, nullptr, nullptr, 0);
  for (const auto& [id, value] : extensions) {
    const Owned<X509_EXTENSION, X509_EXTENSION_free> extension(
        X509V3_EXT_conf_nid(nullptr, &context, id, value.c_str()));
    ok = ok && extension != nullptr && X509_add_ext(x, extension.get(), -1);
  }
  if (!ok || X509_sign(x, issuer_key.get(), EVP_sha256()) <= 0) return nullptr;
  return made;
}

absl::StatusOr<Bio> OpenPem(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path, kMaxPemBytes));
  Bio in(BIO_new(BIO_s_mem()));
  BIO_write(in.get(), text.data(), static_cast<int>(text.size()));
  return in;
}

// Appends only the certificates to `pem`, which is sent to clients: the file
// may hold a private key too.
absl::StatusOr<std::vector<Certificate>> ReadCertificates(
    const std::string& path, std::string& pem) {
  ASSIGN_OR_RETURN(const Bio in, OpenPem(path));
  std::vector<Certificate> found;
  while (X509* next = PEM_read_bio_X509(in.get(), nullptr, nullptr, nullptr)) {
    pem += ToPem(found.emplace_back(next));
  }
  ERR_clear_error();
  if (found.empty()) return Invalid(path, " holds no certificate in PEM");
  return found;
}

absl::StatusOr<Key> ReadKey(const std::string& path) {
  ASSIGN_OR_RETURN(const Bio in, OpenPem(path));
  const auto no_password = [](char*, int, int, void*) { return -1; };
  Key key(PEM_read_bio_PrivateKey(in.get(), nullptr, no_password, nullptr));
  if (key != nullptr) return key;
  return Invalid(path,
                 " holds no private key in PEM, or one that needs a password");
}

absl::Status Verify(const std::vector<Certificate>& chain,
                    const std::vector<Certificate>& authorities) {
  const Owned<X509_STORE, X509_STORE_free> trusted(X509_STORE_new());
  for (const Certificate& one : authorities)
    X509_STORE_add_cert(trusted.get(), one.get());
  const Owned<STACK_OF(X509), [](auto* stack) { sk_X509_free(stack); }> between(
      sk_X509_new_null());
  for (const Certificate& one : chain) sk_X509_push(between.get(), one.get());
  const Owned<X509_STORE_CTX, X509_STORE_CTX_free> check(X509_STORE_CTX_new());
  X509_STORE_CTX_init(check.get(), trusted.get(), chain.front().get(),
                      between.get());
  X509_STORE_CTX_set_purpose(check.get(), X509_PURPOSE_SSL_SERVER);
  if (X509_verify_cert(check.get()) == 1) return absl::OkStatus();
  return Invalid(
      X509_verify_cert_error_string(X509_STORE_CTX_get_error(check.get())));
}

// Empty if it has none.
std::string FirstDnsName(const Certificate& certificate) {
  const Owned<GENERAL_NAMES, GENERAL_NAMES_free> names(
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(
          certificate.get(), NID_subject_alt_name, nullptr, nullptr)));
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
    const GENERAL_NAME& name = *sk_GENERAL_NAME_value(names.get(), i);
    if (name.type != GEN_DNS) continue;
    const unsigned char* text = ASN1_STRING_get0_data(name.d.dNSName);
    return {text, text + ASN1_STRING_length(name.d.dNSName)};
  }
  return "";
}

}  // namespace

absl::StatusOr<TlsIdentity> MakeTlsIdentity() {
  const Key authority_key(EVP_EC_gen("P-256"));
  const Key key(EVP_EC_gen("P-256"));
  const Certificate authority = Issue(
      "jobtracker authority " + RandomToken().substr(0, 16), authority_key,
      {{NID_basic_constraints, "critical,CA:TRUE"},
       {NID_key_usage, "critical,keyCertSign"},
       {NID_subject_key_identifier, "hash"}},
      nullptr, authority_key);
  const Certificate certificate =
      Issue(kServerName, key,
            {{NID_subject_alt_name, absl::StrCat("DNS:", kServerName)},
             {NID_ext_key_usage, "serverAuth"},
             {NID_authority_key_identifier, "keyid"}},
            authority.get(), authority_key);
  if (authority == nullptr || certificate == nullptr) {
    return absl::InternalError(
        absl::StrCat("cannot make a certificate: ",
                     ERR_error_string(ERR_get_error(), nullptr)));
  }
  return TlsIdentity{ToPem(authority), kServerName, ToPem(certificate),
                     ToPem(key)};
}

absl::StatusOr<TlsIdentity> LoadTlsIdentity(const TlsFiles& files) {
  TlsIdentity identity;
  ASSIGN_OR_RETURN(const auto chain,
                   ReadCertificates(files.certificate, identity.certificate));
  ASSIGN_OR_RETURN(const auto authorities,
                   ReadCertificates(files.authority, identity.authority));
  ASSIGN_OR_RETURN(const Key key, ReadKey(files.key));
  if (X509_check_private_key(chain.front().get(), key.get()) != 1) {
    return Invalid(files.key, " is not the key of ", files.certificate);
  }
  RETURN_IF_ERROR(
      Annotate(absl::StrCat(files.certificate, " does not verify against ",
                            files.authority),
               Verify(chain, authorities)));
  if (EVP_PKEY_get_security_bits(key.get()) < 112) {
    return Invalid(files.key, " is too weak; an RSA key needs 2048 bits");
  }
  identity.key = ToPem(key);
  identity.server_name =
      absl::StrReplaceAll(FirstDnsName(chain.front()), {{"*", "jobtracker"}});
  if (identity.server_name.empty()) {
    return Invalid(files.certificate, " has no DNS name in its subjectAltName");
  }
  return identity;
}

}  // namespace jobtracker

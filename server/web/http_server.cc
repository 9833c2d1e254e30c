#include "server/web/http_server.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/rfc7230.hpp>
#include <boost/beast/http/write.hpp>
#include <cstdint>
#include <exception>
#include <optional>
#include <sstream>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/text.h"
#include "server/rpc/acceptor.h"
#include "server/web/http_connection.h"

namespace jobtracker {
namespace {

namespace http = boost::beast::http;

using RequestParser = http::request_parser<http::empty_body>;

// Includes those that wait for a thread.
constexpr int kMaxHttpConnections = 256;
// Fewer than gRPC's listener keeps free, so that the health check still answers
// when that refuses connections.
constexpr int kDescriptorsKeptFreeByHttp = 8;
constexpr size_t kMaxHttpLineBytes = 8 << 10;

// Reads a request up to its body. kUnavailable if not even its first line came.
absl::Status ReadRequestHeader(HttpConnection& connection,
                               RequestParser& parser) {
  // The connection limits the request's size, and a body is never read.
  parser.header_limit(UINT32_MAX);
  parser.body_limit(UINT64_MAX);
  std::array<char, 4096> buffer;
  std::string unparsed;
  bool has_line = false;
  while (!parser.is_header_done()) {
    const absl::string_view bytes(buffer.data(), connection.Read(buffer));
    if (bytes.empty()) {
      return has_line ? Invalid("incomplete request")
                      : absl::UnavailableError("no request");
    }
    has_line |= absl::StrContains(bytes, '\n');
    absl::StrAppend(&unparsed, bytes);
    boost::beast::error_code error;
    try {
      unparsed.erase(0, parser.put(boost::asio::buffer(unparsed), error));
    } catch (const std::length_error& too_long) {
      return Invalid(too_long.what());
    }
    if (error && error != http::error::need_more) {
      return Invalid(error.message());
    }
  }
  return absl::OkStatus();
}

// The HTTP status for a request that no handler should see.
std::optional<int> RejectionOf(const http::request_header<>& header) {
  const auto is_too_long = [](const auto& field) {
    return field.name_string().size() + field.value().size() >
           kMaxHttpLineBytes;
  };
  if (header.target().size() > kMaxHttpLineBytes) return 414;
  if (header.method() == http::verb::unknown ||
      std::any_of(header.begin(), header.end(), is_too_long)) {
    return 400;
  }
  if (header.method() != http::verb::get &&
      header.method() != http::verb::head) {
    return 405;
  }
  if (header.count(http::field::range) > 0) return 416;
  return std::nullopt;
}

HttpServer::Request ToRequest(const http::request_header<>& header) {
  using Pair = std::pair<absl::string_view, absl::string_view>;
  const auto decode = [](absl::string_view text) {
    return PercentDecode(absl::StrReplaceAll(text, {{"+", " "}}));
  };
  const absl::string_view target(header.target().data(),
                                 header.target().size());
  const Pair path_and_query = absl::StrSplit(target.substr(0, target.find('#')),
                                             absl::MaxSplits('?', 1));
  HttpServer::Request request = {
      .path = PercentDecode(path_and_query.first),
      .authorization =
          PercentDecode(std::string(header[http::field::authorization]))};
  for (const absl::string_view parameter :
       absl::StrSplit(path_and_query.second, '&', absl::SkipEmpty())) {
    const Pair pair = absl::StrSplit(parameter, absl::MaxSplits('=', 1));
    request.query.emplace(decode(pair.first), decode(pair.second));
  }
  return request;
}

// Nothing if zlib fails.
std::optional<std::string> Gzip(std::string& text) {
  constexpr int kWithGzipHeader = 16;
  z_stream stream = {};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED,
                   MAX_WBITS + kWithGzipHeader, MAX_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    return std::nullopt;
  }
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  const int result = deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  if (result != Z_STREAM_END) return std::nullopt;
  return packed;
}

std::string SerializeResponse(HttpServer::Response response,
                              const http::request_header<>& request) {
  http::response_header<> header;
  // A large job's page asks for a megabyte of JSON every few seconds.
  if (!response.body.empty() &&
      http::ext_list(request[http::field::accept_encoding]).exists("gzip")) {
    if (std::optional<std::string> packed = Gzip(response.body)) {
      response.body = *std::move(packed);
      header.set(http::field::content_encoding, "gzip");
    }
  }
  header.result(response.status);
  header.set(http::field::connection, "close");
  header.set(http::field::content_length, absl::StrCat(response.body.size()));
  if (!response.content_type.empty()) {
    header.set(http::field::content_type, response.content_type);
  }
  header.set("Content-Security-Policy",
             "default-src 'self'; img-src data:; frame-ancestors 'none'");
  header.set("X-Content-Type-Options", "nosniff");
  header.set(http::field::cache_control, "no-store");
  std::ostringstream out;
  out << header;
  if (request.method() != http::verb::head) out << response.body;
  return std::move(out).str();
}

class BeastServer final : public HttpServer {
 public:
  BeastServer(std::unique_ptr<Acceptor> acceptor, const TlsIdentity* tls,
              Handler handler)
      : tls_(tls == nullptr ? TlsContext(nullptr, SSL_CTX_free)
                            : MakeTlsContext(*tls)),
        handler_(std::move(handler)),
        acceptor_(std::move(acceptor)) {
    acceptor_->Start(kDescriptorsKeptFreeByHttp,
                     [this](int socket) { Enqueue(UniqueFd(socket)); });
  }

  int port() const override { return acceptor_->port(); }

 private:
  void Enqueue(UniqueFd socket) {
    if (connections_ >= kMaxHttpConnections) return;
    ++connections_;
    boost::asio::post(threads_, [this, socket = std::move(socket)]() mutable {
      Serve(std::move(socket));
      --connections_;
    });
  }

  void Serve(UniqueFd socket) const {
    HttpConnection connection(std::move(socket), tls_.get());
    RequestParser parser;
    const absl::Status read = ReadRequestHeader(connection, parser);
    if (absl::IsUnavailable(read)) return;
    const http::request_header<>& header = parser.get();
    connection.Write(
        SerializeResponse(read.ok() ? Respond(header) : Response{400}, header));
  }

  Response Respond(const http::request_header<>& header) const {
    if (const std::optional<int> status = RejectionOf(header)) return {*status};
    // One bad request must not end the tracker.
    try {
      return handler_(ToRequest(header));
    } catch (const std::exception&) {
      return {500};
    }
  }

  const TlsContext tls_;
  const Handler handler_;
  std::atomic<int> connections_ = 0;
  // These two are destroyed first: no more connections are accepted, those that
  // wait are closed, and the requests in progress finish.
  boost::asio::thread_pool threads_{kThreads};
  const std::unique_ptr<Acceptor> acceptor_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(
    const HostPort& address, const TlsIdentity* tls, Handler handler) {
  ASSIGN_OR_RETURN(std::unique_ptr<Acceptor> acceptor,
                   Acceptor::Listen(address));
  return std::make_unique<BeastServer>(std::move(acceptor), tls,
                                       std::move(handler));
}

}  // namespace jobtracker

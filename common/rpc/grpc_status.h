// The conversion between absl::Status and grpc::Status, which happens only here.
#pragma once

#include <grpcpp/support/status.h>

#include "absl/status/status.h"

namespace spherepow {

inline constexpr char kUnparsableReply[] = "its reply is malformed: Protobuf cannot parse it";

// ToGrpc converts a status. If the status names a faulty field (see BadField), the result carries a
// google.rpc.BadRequest with that field, so that a calling program need not read the text.
grpc::Status ToGrpc(const absl::Status& status);

absl::Status FromGrpc(const grpc::Status& status);

}  // namespace spherepow

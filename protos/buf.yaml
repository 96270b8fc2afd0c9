version: v2
lint:
  use:
    - STANDARD
    - COMMENTS
  # gRPC fixes the names of its health protocol.
  ignore:
    - grpc
breaking:
  use:
    - FILE

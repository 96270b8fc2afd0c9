version: v2
lint:
  use:
    - STANDARD
    - COMMENTS
  # gRPC fixes the names of its health protocol and of an error's details.
  ignore:
    - google
    - grpc
breaking:
  use:
    - FILE

// A device is named by its back end and its index in that back end, as in "cuda:0".
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace spherepow {

// The default id names this machine's CPU, which is also called the host.
struct DeviceId {
  std::string backend = "cpu";
  int index = 0;

  // Parse reads "cpu" or "BACKEND:N". It does not check whether such a back end exists.
  static std::optional<DeviceId> Parse(std::string_view text);
  std::string ToString() const;

  // Work on the host takes the process's own memory and cores. Work on any other device waits for
  // a driver, and so can hang.
  bool is_host() const { return backend == "cpu"; }

  friend auto operator<=>(const DeviceId&, const DeviceId&) = default;
  template <typename Sink>
  friend void AbslStringify(Sink& sink, const DeviceId& device) {
    sink.Append(device.ToString());
  }
};

}  // namespace spherepow

// ProverOptions holds the settings of a prover, the service that searches for proofs.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "common/device/hardware_reader.h"
#include "common/device/supervisor.h"
#include "common/memory/walkers.h"
#include "common/protocol/nonce_split.h"

namespace spherepow {

struct ProverOptions {
  // `data_dir` is the folder of the journal, in which the prover saves its work. If `data_dir` is
  // an empty string, the journal is in memory, and is lost when the prover exits.
  std::string data_dir = {};
  int keep_rounds = 16;
  // `node` is the node_id and node_count to use if a start request does not give them.
  NodeNonces node = {};
  LoadOptions load = {};
  bool recheck = false;  // If true, every proof is computed twice.
  // If true, engines whose results cannot be reproduced bit for bit are allowed.
  bool allow_inexact = false;

  // A device checks its own health each time that it has worked this long. Its results are saved
  // only after a check.
  absl::Duration check_interval = kCheckInterval;
  // After a stop, a device has this long to finish its current batch.
  absl::Duration batch_grace = absl::Seconds(2);
  // After a stop, a device has this long to finish its last health check. If the check takes
  // longer, the device's last results are dropped.
  absl::Duration stop_timeout = absl::Seconds(60);
  // `unusable_gpus` names each GPU that the prover cannot use, with the reason. The prover only
  // reports the list in its status.
  std::vector<std::string> unusable_gpus = {};
  // A proof of memory on the CPU uses this many threads. 0 means one for each usable core.
  int threads = 0;
  std::function<absl::StatusOr<std::unique_ptr<memory::Walker>>(const DeviceId&, int threads)>
      open_walker = memory::OpenWalker;
  HardwareReader::Ask read_hardware = ReadHardware;
  DeviceOptions devices = {.log = true};
};

}  // namespace spherepow

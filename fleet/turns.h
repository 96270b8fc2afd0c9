// One thread reads the messages of all provers in a window. The class Turns shares that thread
// fairly between the participants, however much their provers send.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <span>
#include <vector>

#include "common/base/clock.h"

namespace spherepow::fleet {

// In each tick (one call of Tick), participants take turns. A turn ends when the participant's
// provers have nothing more to handle, or after kPollInterval. A participant whose turn lasts the
// whole kPollInterval counts as busy, and joins a queue. Each tick serves one busy participant from
// that queue, and all participants that are not busy.
class Turns {
 public:
  // participants[i] is the index of the participant that prover i belongs to.
  Turns(std::span<const size_t> participants, Clock& clock);

  // Tick gives out one set of turns. `attend` must handle a prover's next message, if any, and
  // return whether that prover may have more messages waiting. If the turns take less than
  // kPollInterval, Tick sleeps for the rest of that time.
  void Tick(const std::function<bool(size_t prover)>& attend);

 private:
  struct Share {
    std::vector<size_t> provers;
    size_t next = 0;
    bool queued = false;
  };

  Clock& clock_;
  std::vector<Share> shares_;
  std::deque<Share*> queue_;
};

}  // namespace spherepow::fleet

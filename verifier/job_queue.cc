#include "verifier/job_queue.h"

#include <algorithm>
#include <chrono>
#include <numeric>

#include "absl/strings/str_cat.h"

namespace spherepow {
namespace {

constexpr std::chrono::milliseconds kPollInterval(20);

}  // namespace

JobQueue::JobQueue(std::span<const absl::Duration> timeouts, const Clock& clock) : clock_(clock) {
  for (const absl::Duration timeout : timeouts) devices_.push_back({.timeout = timeout});
}

absl::Status JobQueue::Run(const std::shared_ptr<Job>& job,
                           const std::function<absl::Status(int64_t)>& poll) {
  if (absl::Status status = poll(0); !status.ok()) return status;
  job->results_.resize(job->task().claims.size());
  job->holders_.resize(job->results_.size(), -1);
  job->waiting_.resize(job->results_.size());
  std::iota(job->waiting_.begin(), job->waiting_.end(), 0);
  job->shortfall_ = absl::UnavailableError("no device could take the work");

  std::unique_lock lock(mutex_);
  if (!closed_.ok()) return closed_;
  job->done_by_.resize(devices_.size());
  jobs_.push_back(job);
  Review(*job);
  changed_.notify_all();
  while (!job->changed_.wait_for(lock, kPollInterval, [&] { return job->ended(); })) {
    const int64_t settled = job->settled_;
    lock.unlock();
    const absl::Status status = poll(settled);
    lock.lock();
    if (!status.ok()) End(*job, status);
    RetireHungDevices();
  }
  jobs_.remove(job);
  return job->outcome_;
}

void JobQueue::Close(const absl::Status& reason) {
  const std::lock_guard lock(mutex_);
  closed_.Update(reason);
  for (const auto& job : jobs_) End(*job, closed_);
  changed_.notify_all();
}

bool JobQueue::closed() const {
  const std::lock_guard lock(mutex_);
  return !closed_.ok();
}

void JobQueue::Pause(absl::Duration duration) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, absl::ToChronoMilliseconds(duration), [&] { return !closed_.ok(); });
}

void JobQueue::SetFitness(int device, const absl::Status& fitness) {
  const std::lock_guard lock(mutex_);
  devices_[device] = {.timeout = devices_[device].timeout, .reported = true, .fitness = fitness};
  for (const auto& job : jobs_) Reclaim(*job, device);
  changed_.notify_all();
}

void JobQueue::Watch(int device) {
  const std::lock_guard lock(mutex_);
  devices_[device].deadline = clock_.Now() + devices_[device].timeout;
}

bool JobQueue::Hung(int device) {
  const std::lock_guard lock(mutex_);
  RetireHungDevices();
  return devices_[device].hung;
}

bool JobQueue::InService(int device) {
  const std::lock_guard lock(mutex_);
  RetireHungDevices();
  return devices_[device].fitness.ok();
}

absl::Status JobQueue::Fitness() {
  const std::lock_guard lock(mutex_);
  RetireHungDevices();
  return FitnessLocked();
}

absl::Status JobQueue::AwaitDevices() {
  std::unique_lock lock(mutex_);
  while (!std::ranges::all_of(devices_, &Device::reported)) {
    changed_.wait_for(lock, kPollInterval);
    RetireHungDevices();
  }
  for (const Device& device : devices_) {
    if (absl::IsResourceExhausted(device.fitness)) return absl::OkStatus();
  }
  return FitnessLocked();
}

void JobQueue::Suspect(int device) {
  const std::lock_guard lock(mutex_);
  devices_[device].suspected = true;
  changed_.notify_all();
}

bool JobQueue::MustStop(int device) const {
  const std::lock_guard lock(mutex_);
  return !closed_.ok() || devices_[device].suspected;
}

std::shared_ptr<Job> JobQueue::NextTurn(int device, bool wait) {
  std::unique_lock lock(mutex_);
  Device& state = devices_[device];
  state.deadline = clock_.Now() + state.timeout;
  while (closed_.ok() && !state.suspected) {
    const auto next =
        std::ranges::find_if(jobs_, [&](const auto& job) { return HasWork(*job, device); });
    if (next != jobs_.end()) {
      jobs_.splice(jobs_.end(), jobs_, next);
      return jobs_.back();
    }
    if (!wait) break;
    state.deadline = absl::InfiniteFuture();
    changed_.wait(lock);
    state.deadline = clock_.Now() + state.timeout;
  }
  return nullptr;
}

void JobQueue::EndTurn(const std::shared_ptr<Job>& job) {
  const std::lock_guard lock(mutex_);
  const auto place = std::ranges::find(jobs_, job);
  if (place != jobs_.end()) jobs_.splice(jobs_.end(), jobs_, place);
}

int64_t JobQueue::Available(const Job& job, int device) const {
  const std::lock_guard lock(mutex_);
  return HasWork(job, device) ? std::ssize(job.waiting_) : 0;
}

bool JobQueue::WantsModel(const Job& job) const {
  const std::lock_guard lock(mutex_);
  // If quicker devices have finished the job, this one should be ready for the next request.
  return closed_.ok() && (job.outcome_.ok() || std::ranges::any_of(jobs_, [&](const auto& other) {
                            return !other->ended() && other->task().spec == job.task().spec;
                          }));
}

JobQueue::Share JobQueue::Take(Job& job, int device, int64_t room, int64_t next_room) {
  const std::lock_guard lock(mutex_);
  Share share;
  if (!HasWork(job, device)) return share;
  devices_[device].deadline = clock_.Now() + devices_[device].timeout;
  const int helpers = CountHelpers(job);
  if (job.task().kind == Task::Kind::kRecompute) {
    // A small request is spread too.
    room = std::min(room, (std::ssize(job.results_) + helpers - 1) / helpers);
  }
  const auto rest = job.waiting_.begin() + std::min(room, std::ssize(job.waiting_));
  share.indices.assign(job.waiting_.begin(), rest);
  job.waiting_.erase(job.waiting_.begin(), rest);
  for (const size_t index : share.indices) job.holders_[index] = device;
  if (helpers == 1 && jobs_.size() == 1) {
    for (int64_t i = 0; i < std::min(next_room, std::ssize(job.waiting_)); ++i) {
      share.upcoming.push_back(job.task().claims[job.waiting_[i]].nonce);
    }
  }
  return share;
}

void JobQueue::Settle(Job& job, size_t index, Job::Result result) {
  const std::lock_guard lock(mutex_);
  if (job.holders_[index] != result.device || devices_[result.device].suspected) return;
  job.holders_[index] = -1;
  job.results_[index] = result;
  if (++job.settled_ == std::ssize(job.results_)) End(job, absl::OkStatus());
}

void JobQueue::Leave(Job& job, int device, const absl::Status& status) {
  const std::lock_guard lock(mutex_);
  if (job.done_by_[device]) return;
  job.done_by_[device] = true;
  if (!job.shortfall_.ok()) job.shortfall_ = status;
  Reclaim(job, device);
  changed_.notify_all();
}

absl::Status JobQueue::FitnessLocked() const {
  for (const Device& device : devices_) {
    if (device.fitness.ok()) return absl::OkStatus();
  }
  return absl::UnavailableError(
      absl::StrCat("no device is in service: ", devices_.front().fitness.message()));
}

int JobQueue::CountHelpers(const Job& job) const {
  int count = 0;
  for (size_t i = 0; i < devices_.size(); ++i) {
    if (devices_[i].fitness.ok() && !job.done_by_[i]) ++count;
  }
  return count;
}

bool JobQueue::HasWork(const Job& job, int device) const {
  if (job.ended() || job.done_by_[device] || devices_[device].suspected) return false;
  if (job.task().kind == Task::Kind::kPreload) return true;
  return !job.waiting_.empty() && (device != job.task().first_device || CountHelpers(job) == 1);
}

void JobQueue::Reclaim(Job& job, int device) {
  for (size_t index = 0; index < job.holders_.size(); ++index) {
    if (job.holders_[index] != device) continue;
    job.holders_[index] = -1;
    job.waiting_.push_back(index);
  }
  Review(job);
}

void JobQueue::RetireHungDevices() {
  for (int number = 0; number < std::ssize(devices_); ++number) {
    Device& device = devices_[number];
    if (device.hung || clock_.Now() < device.deadline) continue;
    device.hung = device.suspected = device.reported = true;
    device.fitness = absl::UnavailableError("a device has not answered for " +
                                            absl::FormatDuration(device.timeout));
    for (const auto& job : jobs_) Reclaim(*job, number);
    changed_.notify_all();
  }
}

// Ends a job that needs a device and has none left.
void JobQueue::Review(Job& job) {
  if (CountHelpers(job) > 0) return;
  if (job.waiting_.empty() && job.task().kind != Task::Kind::kPreload) return;
  const absl::Status fitness = FitnessLocked();
  End(job, fitness.ok() ? job.shortfall_ : fitness);
}

void JobQueue::End(Job& job, const absl::Status& outcome) {
  if (job.ended()) return;
  job.outcome_ = outcome;
  job.ended_ = true;
  job.changed_.notify_all();
}

}  // namespace spherepow

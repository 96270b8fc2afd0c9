// The reports of an epoch, as text for people and as JSON for scripts.
#pragma once

#include <cstdint>
#include <string>

#include "common/files/json_writer.h"
#include "epoch/record.h"
#include "fleet/window.h"

namespace spherepow::epoch {

// These functions report the terms, which are the settings that all epochs of a record share.
JsonObject TermsToJson(const Record& record);
std::string DescribeTerms(const fleet::Terms& terms);

// MilestoneToJson reports that an epoch has reached a milestone, such as the close of its window.
// The first epoch's `number` is 1.
JsonObject MilestoneToJson(fleet::Milestone milestone, size_t number, const Epoch& epoch);

// These functions report the result of record.epochs[index]. The record must pass CheckRecord.
JsonObject ResultToJson(const Record& record, size_t index);
std::string ResultTable(const Record& record, size_t index, size_t width);

}  // namespace spherepow::epoch

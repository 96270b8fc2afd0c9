// The commands of `spherepow`. Each is in a source file that is named after the command, such as
// prove.cc.
#pragma once

#include <memory>

#include "cli/command.h"

namespace spherepow::cli {

std::unique_ptr<Command> MakeAuditCommand();
std::unique_ptr<Command> MakeBenchCommand();
std::unique_ptr<Command> MakeCalibrateCommand();
std::unique_ptr<Command> MakeCommitCommand();
std::unique_ptr<Command> MakeDistanceCommand();
std::unique_ptr<Command> MakeEnginesCommand();
std::unique_ptr<Command> MakeEpochCommand();
std::unique_ptr<Command> MakeOpenCommand();
std::unique_ptr<Command> MakeSelfTestCommand();
std::unique_ptr<Command> MakeTraceCommand();
std::unique_ptr<Command> MakeTuneCommand();
std::unique_ptr<Command> MakeProveCommand();
std::unique_ptr<Command> MakeStatusCommand();
std::unique_ptr<Command> MakeVerifyCommand();

}  // namespace spherepow::cli

#ifndef CLI_FLAGS_DISPATCH_H_
#define CLI_FLAGS_DISPATCH_H_

namespace jobtracker::cli {

// Parses the arguments, runs the command and returns the exit status.
//
// Each command is a function in cli/commands/ that takes a struct of its own
// flags. It prints results to standard output and all else to standard error.
// If it returns an error, the exit status is 1.
int ParseAndRun(int argc, char** argv);

}  // namespace jobtracker::cli

#endif  // CLI_FLAGS_DISPATCH_H_

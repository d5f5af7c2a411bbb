// How a command's report reaches the user.
#pragma once

#include "certifier/cli/common.hpp"

namespace wai::cli {

inline const Option format_option{"--format",
                                  "",
                                  "FORMAT",
                                  "The form of the report (default: text)",
                                  {"text", "json", "github", "sarif", "junit", "markdown", "html"}};
// For a command whose report is a document to read, more than a list of findings.
inline const Option document_format_option{"--format",
                                           "",
                                           "FORMAT",
                                           "The form of the report (default: text)",
                                           {"text", "json", "markdown", "html"}};

// The value of an environment variable, if it is set.
std::optional<std::string> environment(const char* name);

// Renders by --format, writes by --output but never over one of `inputs`, and gives the outcome.
report::Outcome deliver(const Arguments& arguments, const report::Report& report,
                        const certifier::ModelFiles& inputs);

}  // namespace wai::cli

#pragma once

#include "certifier/target/target.hpp"
#include "report/report.hpp"

namespace wai::audit {

// A target's figures, for a page that is read without the target's file.
report::Section description_of(const Target& target);

}  // namespace wai::audit

#include "certifier/conformance/written_folder.hpp"

#include <fmt/format.h>

#include "report/printable.hpp"

namespace wai::certifier::conformance {

void WrittenFolder::add(const Path& source, const Path& folder, SharedBlob content) {
  // Either path may lead through a link, so the folder is known by what it is and not by its name.
  const Path whole = absolute_path(source);
  const std::optional<FileIdentity> wanted = identity_of(real_path(folder));
  for (Path above = whole; above.has_relative_path();) {
    above = above.parent_path();
    if (identity_of(above) == wanted)
      return add_as(whole.lexically_relative(above), source, std::move(content));
  }
  leave_out(source, "it lies outside the conformance folder");
}

void WrittenFolder::add_as(const std::string& relative, const std::string& source,
                           SharedBlob content) {
  const Entry& first = entries_.try_emplace(relative, Entry{source, content}).first->second;
  if (clash_ || first.content == content || first.content->text() == content->text()) return;
  clash_ = Refusal(fmt::format("{} and {} would both become {}, so nothing was written",
                               first.source, source, relative));
}

void WrittenFolder::leave_out(const std::string& source, std::string_view reason) {
  left_out_.push_back(fmt::format("{}: {}", source, reason));
}

void WrittenFolder::write(const Path& destination, const Files& files, report::Report& report) && {
  if (clash_) throw clash_->in_file(destination.string());
  Files::FolderContent content;
  for (const auto& [relative, entry] : entries_) content.emplace_back(relative, entry.content);
  if (!content.empty()) files.write_folder(destination, content);
  report.headline += fmt::format("; wrote {} to {}", report::counted(content.size(), "file"),
                                 destination.string());
  if (!left_out_.empty()) report.headline += fmt::format(", and left out {}", left_out_.size());
  report.add_notes("Not written", std::move(left_out_));
}

}  // namespace wai::certifier::conformance

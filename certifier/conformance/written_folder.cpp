#include "certifier/conformance/written_folder.hpp"

#include <fmt/format.h>

#include "report/printable.hpp"

namespace wai::certifier::conformance {

void WrittenFolder::add_role_graph(const Path& named, const Path& index, SharedBlob content) {
  const Path beside = index.parent_path();
  const bool is_in_certificates = absolute_path(beside).filename() == "certificates";
  // Either path may lead through a link, so the folder is known by what it is and not by its name.
  const auto folder =
      identity_of(is_in_certificates ? absolute_path(beside).parent_path() : real_path(beside));
  const Path whole = absolute_path(named);
  for (Path above = whole; above.has_relative_path();) {
    above = above.parent_path();
    if (identity_of(above) == folder)
      return add(whole.lexically_relative(above), named, std::move(content));
  }
  leave_out(named, "it lies outside the conformance folder");
}

void WrittenFolder::add(const std::string& relative, const std::string& source,
                        SharedBlob content) {
  const auto [entry, is_new] = entries_.try_emplace(relative, Entry{source, content});
  if (is_new) bytes_ += content->bytes().size();
  const Entry& first = entry->second;
  if (clash_ || first.content == content || first.content->text() == content->text()) return;
  clash_ = Refusal(fmt::format("{} and {} would both become {}, so nothing was written",
                               first.source, source, relative));
}

void WrittenFolder::leave_out(const std::string& source, std::string_view reason) {
  left_out_.push_back(fmt::format("{}: {}", source, reason));
}

void WrittenFolder::write(const Path& destination, Files& files, report::Report& report) && {
  if (clash_) throw clash_->in_file(destination.string());
  Files::FolderContent content;
  for (const auto& [relative, entry] : entries_) content.emplace_back(relative, entry.content);
  if (!content.empty()) files.write_folder(destination, content);
  // The report may not take the place of one.
  for (const auto& [relative, blob] : content)
    files.protect(destination / relative, Files::Input::other);
  report.headline += content.empty()
                         ? "; wrote nothing"
                         : fmt::format("; wrote {} to {}", report::counted(content.size(), "file"),
                                       destination.string());
  if (!left_out_.empty()) report.headline += fmt::format(", and left out {}", left_out_.size());
  report.add_notes("Not written", std::move(left_out_));
}

}  // namespace wai::certifier::conformance

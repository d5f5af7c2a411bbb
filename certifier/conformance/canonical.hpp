// The canonical form of a vector's line: why a line is not in it, and the line that is.
#pragma once

#include <map>
#include <set>

#include "certifier/json/document.hpp"

namespace wai::certifier::conformance {

// JSON alone does not show which strings are integers or bytes, so whatever reads a vector reads
// those through this. Its functions throw a Refusal at the place of the fault.
class VectorLine {
 public:
  enum class Answers : std::uint8_t { dropped, kept };

  // The document must outlive it.
  VectorLine(const json::Document& document, Answers answers)
      : document_(document), keeps_answers_(answers == Answers::kept) {}

  json::Value root() const { return document_.root(); }
  std::size_t size() const { return document_.text().size(); }

  // Gives the value back, and notes that each string of digits in it is an integer.
  json::Value with_integers(const json::Value& value);
  std::vector<std::uint8_t> bytes_of(const json::Value& hex);
  // Sets or replaces a member of that object in answered(). `json` gives canonical text.
  void set_member(const json::Value& object, std::string_view key,
                  const std::function<std::string()>& json);

  // Why the line is not canonical as it stands, if it is not.
  std::optional<std::string> canonical_fault() const;
  // In canonical form, with the members that were set and kept. Nothing if the line
  // has a control character or a fraction, for which there is no such form.
  std::optional<std::string> answered() const;

 private:
  class Rewriter;
  // A value is known by its offset in the line.
  using SetMembers = std::map<std::size_t, std::map<std::string_view, std::string>>;

  const json::Document& document_;
  bool keeps_answers_;
  std::set<std::size_t> integers_;
  std::set<std::size_t> hex_;
  SetMembers set_members_;
};

// An integer, written as a number or a string, in its canonical digits. Other text stays as it is.
std::string canonical_digits(const json::Value& value);

}  // namespace wai::certifier::conformance

// Reads the models and certificates of an inventory, and recomputes the models.
#pragma once

#include "certifier/check/inventory.hpp"
#include "certifier/line_ends.hpp"
#include "certifier/model.hpp"

namespace wai::certifier {

class Examiner {
 public:
  Examiner(const CheckOptions& options, ModelFiles& files) : options_(options), files_(files) {}

  // On all cores. Afterwards each is recomputed or labelled, or else has its damage set.
  void examine(std::vector<FoundModel*> models, std::vector<FoundCertificate*> certificates);

  // Reads the model's files again. Throws a Refusal.
  Model open(const FoundModel& model);

  // Empty unless `digest` would be the model's if some tool had left its text files alone.
  std::string line_end_hint(const FoundModel& model, std::string_view digest);

 private:
  void recompute(std::span<FoundModel* const> alike);

  const CheckOptions& options_;
  ModelFiles& files_;
  LineEndHints hints_;
};

// The listing that the model's certificate must carry: the claimed one, else that of
// `stated_digest`, else `otherwise`.
Listing listing_for(const Recomputed& model, std::string_view stated_digest, Listing otherwise);

std::shared_ptr<const report::Certificate> certificate_in(const Recomputed& model, Listing listing);

}  // namespace wai::certifier

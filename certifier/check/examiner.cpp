#include "certifier/check/examiner.hpp"

#include <fmt/core.h>

#include "certifier/check/parallel.hpp"
#include "certifier/claims.hpp"
#include "certifier/spelling.hpp"

namespace wai::certifier {
namespace {

std::size_t position_of(Listing listing) { return static_cast<std::size_t>(listing); }

std::optional<Listing> listing_of(const Recomputed& model, std::string_view digest) {
  for (const Listing listing : listings) {
    if (model.digests.at(position_of(listing)) == lower_case(digest)) return listing;
  }
  return std::nullopt;
}

void read_certificate_file(FoundCertificate& certificate) {
  const std::string name = argument_name(certificate.where.path);
  try {
    if (!certificate.blob) certificate.blob = read_regular_file(certificate.where.path);
    const SharedBlob& file = certificate.blob;
    certificate.label = label_if_canonical(file->text());
    if (certificate.label) return;
    if (file_kind(file->bytes()) != FileKind::json)
      refuse_as_misnamed(Content::certificate, file->bytes());
    const auto document = read_json(file, name);
    if (json_kind(document->root()) != JsonKind::certificate) {
      refuse_as_misnamed(Content::certificate, file->bytes());
    }
    certificate.label = label_of(document->root());
  } catch (const Refusal& refusal) {
    certificate.damage = refusal.in_file(name);
  }
}

// Entries of an index that name the same files are the same model, and are certified once.
std::vector<std::vector<FoundModel*>> groups_of_alike(const std::vector<FoundModel*>& models) {
  using Files = std::map<std::string, std::string>;
  using Sameness = std::tuple<const json::Document*, std::string_view, std::string_view,
                              std::optional<std::uint32_t>, const Files&>;
  std::map<Sameness, std::size_t> positions;
  std::vector<std::vector<FoundModel*>> groups;
  for (FoundModel* model : models) {
    const Manifest& set = model->manifest;
    const Sameness key{model->document.get(), set.lowering, set.capability, set.state_channels,
                       set.member_paths};
    const std::size_t position = model->content == Content::index
                                     ? positions.emplace(key, groups.size()).first->second
                                     : groups.size();
    if (position == groups.size()) groups.emplace_back();
    groups[position].push_back(model);
  }
  return groups;
}

}  // namespace

void Examiner::examine(std::vector<FoundModel*> models,
                       std::vector<FoundCertificate*> certificates) {
  std::erase_if(models, [](const FoundModel* one) { return one->damage || one->recomputed; });
  std::erase_if(certificates,
                [](const FoundCertificate* one) { return one->damage || one->label; });
  const std::vector<std::vector<FoundModel*>> groups = groups_of_alike(models);
  for_each_in_parallel(groups.size(), [&](std::size_t i) { recompute(groups[i]); });
  // Afterwards, so that a large certificate and its loaded graph are not in memory together.
  for_each_in_parallel(certificates.size(),
                       [&](std::size_t i) { read_certificate_file(*certificates[i]); });
}

Model Examiner::open(const FoundModel& model) {
  const std::string name = argument_name(model.where.path);
  if (model.entry) {
    try {
      return open_manifest(model.manifest, name, model.base, files_);
    } catch (const Refusal& refusal) {
      throw Refusal(refusal.code(), model.pointer + refusal.place(), refusal.reason())
          .in_file(refusal.file());
    }
  }
  NamedFile file{
      model.where.path, name, model.blob ? model.blob : files_.read(model.where.path), {}};
  const FileKind kind = file_kind(file.blob->bytes());
  try {
    if (model.content == Content::graph && kind != FileKind::whg1) {
      refuse_as_misnamed(Content::graph, file.blob->bytes());
    }
  } catch (const Refusal& refusal) {
    throw refusal.with_code(Code::model_mismatch).in_file(name);
  }
  if (kind == FileKind::json) file.document = read_json(file.blob, name, int_synth_packed_keys);
  return open_model(file, options_.capability, files_);
}

void Examiner::recompute(std::span<FoundModel* const> alike) try {
  const FoundModel& first = *alike.front();
  Model model = open(first);
  Certified certified = certify(model.set, options_.listing, first.manifest.claimed_digest);
  Recomputed shared{std::make_shared<const report::Certificate>(std::move(certified.certificate)),
                    model.set.lowering,
                    model.set.capability,
                    {},
                    certified.listing,
                    {},
                    certified.roles.size(),
                    {}};
  for (const Listing listing : listings)
    shared.digests.at(position_of(listing)) = set_digest(model.set, listing);

  for (FoundModel* one : alike) {
    Recomputed own = shared;
    if (one->entry) model.manifest = one->manifest;
    own.claimed_listing = listing_of(own, model.manifest.claimed_digest.value_or(""));
    certified.listing = own.claimed_listing.value_or(options_.listing);
    certified.set_digest = own.digests.at(position_of(certified.listing));
    own.claims = judge_claims(model, certified, hints_);
    one->recomputed = std::move(own);
  }
} catch (const Refusal& refusal) {
  for (FoundModel* one : alike) {
    if (!one->recomputed) one->damage = refusal;
  }
}

std::string Examiner::line_end_hint(const FoundModel& model, std::string_view digest) try {
  const bool may_be_text = model.entry || model.content == Content::int_synth;
  if (!may_be_text || listing_of(*model.recomputed, digest)) return "";
  return hints_.for_digest(open(model).set, digest);
} catch (const Refusal&) {
  return "";
}

Listing listing_for(const Recomputed& model, std::string_view stated_digest, Listing otherwise) {
  return model.claimed_listing.value_or(listing_of(model, stated_digest).value_or(otherwise));
}

std::shared_ptr<const report::Certificate> certificate_in(const Recomputed& model,
                                                          Listing listing) {
  const std::string& carried = model.digests.at(position_of(model.listing));
  const std::string& wanted = model.digests.at(position_of(listing));
  if (carried == wanted) return model.certificate;
  // A quote inside a string is escaped, so only the member itself can match.
  constexpr std::string_view member = R"(,"set_sha256":")";
  auto relisted = std::make_shared<report::Certificate>(*model.certificate);
  relisted->text.replace(relisted->text.rfind(member) + member.size(), wanted.size(), wanted);
  return relisted;
}

}  // namespace wai::certifier

#include "certifier/check/examiner.hpp"

#include <fmt/core.h>

#include "certifier/check/parallel.hpp"
#include "certifier/series.hpp"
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

std::vector<std::optional<FileIdentity>> files_lowered(const FoundModel& model) {
  if (!model.entry) return {identity_of(model.where.path)};
  std::vector<std::optional<FileIdentity>> files;
  const Manifest& set = model.manifest;
  for (const auto& [member, path] : set.member_paths) {
    if (lowering_reads(set.lowering, set.capability, member))
      files.push_back(identity_of(model.base / path));
  }
  return files;
}

// Models that are lowered from the same files make one Series.
std::vector<std::vector<FoundModel*>> groups_of_alike(const std::vector<FoundModel*>& models) {
  std::map<std::vector<std::optional<FileIdentity>>, std::size_t> positions;
  std::vector<std::vector<FoundModel*>> groups;
  for (FoundModel* model : models) {
    const std::size_t position =
        positions.emplace(files_lowered(*model), groups.size()).first->second;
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

void Examiner::recompute(std::span<FoundModel* const> alike) {
  Series series;
  for (FoundModel* one : alike) {
    try {
      const Model model = open(*one);
      Recomputed own;
      own.certificate = series.certify(model, options_.listing);
      own.lowering = model.set.lowering;
      own.capability = model.set.capability;
      for (const Listing listing : listings)
        own.digests.at(position_of(listing)) = set_digest(model.set, listing);
      own.listing = series.listing();
      own.claimed_listing = listing_of(own, model.manifest.claimed_digest.value_or(""));
      own.graphs = series.roles().size();
      own.claims = series.judge_claims(model, hints_);
      one->recomputed = std::move(own);
    } catch (const Refusal& refusal) {
      one->damage = refusal;
    }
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
  return std::make_shared<report::Certificate>(
      relabelled(*model.certificate, model.capability, wanted));
}

}  // namespace wai::certifier

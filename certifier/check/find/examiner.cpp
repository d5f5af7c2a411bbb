#include "certifier/certificate/certificate.hpp"
#include "certifier/check/find/find.hpp"
#include "certifier/system/platform.hpp"

namespace wai::certifier {
namespace {

std::vector<std::optional<FileIdentity>> files_lowered(const FoundModel& model) {
  if (!model.listed) return {identity_of(model.where.path)};
  std::vector<std::optional<FileIdentity>> files;
  const Lowering& lowering = lowering_of(model.manifest.lowering, model.manifest.capability);
  for (const auto& [member, path] : model.manifest.member_paths) {
    if (lowering.reads(member)) files.push_back(identity_of(model.listed->folder() / path));
  }
  return files;
}

// Models that are lowered from the same files share a cache.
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

void Examiner::recompute(std::vector<FoundModel*> models) {
  std::erase_if(models, [](const FoundModel* one) { return one->refusal || one->recomputed; });
  const std::vector<std::vector<FoundModel*>> groups = groups_of_alike(models);
  for_each_in_parallel(groups.size(), [&](std::size_t i) {
    CertificateCache cache(files_, text_changes_);
    for (FoundModel* model : groups[i]) {
      try {
        const OpenedSet opened = open(*model);
        for (const auto& [location, blob] : opened.set.external)
          model->external.push_back(model->where.path.parent_path() / location);
        model->recomputed = cache.recompute(opened, options_.listing);
      } catch (const Refusal& refusal) {
        model->refusal = refusal;
      }
    }
  });
}

OpenedSet Examiner::open(const FoundModel& model) {
  if (model.listed) return open_set(*model.listed, files_);
  File file = model.file.blob ? model.file : files_.read_model(model.where.path);
  try {
    file = recognised_as(model.kind, std::move(file));
  } catch (const Refusal& refusal) {
    throw model.kind == FileKind::whg1 ? refusal.with_code(Code::model_mismatch) : refusal;
  }
  return {open_lone_file({model.where.path, std::move(file)}, options_.capability, files_), {}};
}

void Examiner::read(FoundCertificate& certificate) try {
  if (!certificate.refusal && !certificate.file.blob)
    certificate.file = files_.read(certificate.where.path);
} catch (const Refusal& refusal) {
  certificate.refusal = refusal;
}

void Examiner::parse(FoundCertificate& certificate) try {
  read(certificate);
  if (!certificate.refusal)
    certificate.file = recognised_as(FileKind::certificate, certificate.file);
} catch (const Refusal& refusal) {
  certificate.refusal = refusal;
}

bool Examiner::is_of_foreign_model(FoundCertificate& certificate) {
  FoundCertificate parsed = certificate;
  parse(parsed);
  const auto is_stated = [&](const Lowering& row) {
    return row.is_foreign() && (parsed.has_conflict() ? parsed.file.blob->text().find(row.name) !=
                                                            std::string_view::npos
                                                      : parsed.stated("lowering") == row.name);
  };
  if (std::ranges::none_of(lowerings(), is_stated)) return false;
  certificate = std::move(parsed);
  return true;
}

std::string Examiner::digest_of(const FoundModel& foreign) try {
  return SetDigests::of(open(foreign).set)[Listing::space];
} catch (const Refusal&) {
  return "";
}

void Examiner::compare(Pair& pair) {
  FoundCertificate& certificate = *pair.certificate;
  read(certificate);
  if (!certificate.refusal && pair.model && pair.model->recomputed) {
    const Recomputed& model = *pair.model->recomputed;
    for (const Listing listing : listings) {
      if (model.listing_for(model.digests[listing], listing) != listing ||
          !is_written_as(model.certificate_in(listing), certificate.file.blob->text()))
        continue;
      pair.equal_in = listing;
      return;
    }
  }
  parse(certificate);
}

std::optional<TextChange> Examiner::text_change(const Pair& pair) try {
  const std::string_view digest = pair.certificate ? pair.certificate->stated("set_sha256") : "";
  const bool may_be_text = pair.model->listed || pair.model->kind == FileKind::int_synth;
  if (!may_be_text || digest.empty() || pair.model->recomputed->digests.listing_of(digest))
    return std::nullopt;
  return text_changes_.find(open(*pair.model).set, digest);
} catch (const Refusal&) {
  return std::nullopt;
}

bool Examiner::line_ends_changed(const Pair& pair) {
  return pair.model->recomputed->claims.line_ends_changed ||
         text_change(pair).value_or(TextChange()).of_line_ends;
}

}  // namespace wai::certifier

// What the fuzz targets share. A target may throw a Refusal; any other exception is a finding.
#pragma once

#include "certifier/model/model.hpp"
#include "report/report.hpp"
#include "whg1/eval/decoder.hpp"

namespace wai::fuzz {

constexpr whg1::Cost small_run{
    .operations = 20'000, .peak_bytes = 1U << 20U, .output_elements = 4096};

// Aborts, naming the property that does not hold.
void require(bool holds, std::string_view property);

// A Refusal is a finding too, in the steps that test what was accepted.
void never_refused(const std::function<void()>& steps);

// An input of several files has this between them, as seeds.py writes it.
constexpr std::string_view file_separator = "\n--next-file--\n";
std::vector<std::string_view> files_of(std::string_view input);

certifier::File member_of(std::string_view bytes);

inline certifier::Set graph_set(std::string_view bytes) {
  return {.lowering = "whg1/1", .members = {{"graph.whg1", member_of(bytes)}}};
}

// Certifies the set, and requires all that must be true of a model that has a certificate.
void certify_and_test(const certifier::Set& set);

// Requires that the decodes stay inside the graph's bounds, if it may be run.
void test_decodes(const whg1::LoadedGraph& loaded, std::span<const whg1::Request> requests);
void test_report(const report::Report& report);

void fuzz_whg1(std::string_view input);
void fuzz_int_synth(std::string_view input);
void fuzz_whm1(std::string_view input);
void fuzz_wam1(std::string_view input);
void fuzz_wmb1(std::string_view input);
void fuzz_world(std::string_view input);
void fuzz_jpegai(std::string_view input);
void fuzz_foreign(std::string_view input);
void fuzz_set(std::string_view input);
void fuzz_json(std::string_view input);
void fuzz_certificate(std::string_view input);
void fuzz_target(std::string_view input);
void fuzz_policy(std::string_view input);
void fuzz_kit(std::string_view input);
void fuzz_vectors(std::string_view input);
void fuzz_tensors(std::string_view input);
void fuzz_rans64(std::string_view input);
void fuzz_mans(std::string_view input);

}  // namespace wai::fuzz

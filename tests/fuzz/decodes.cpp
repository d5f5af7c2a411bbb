// The targets whose input asks for decodes: conformance vectors, and the tensors that `run` reads.
#include "certifier/conformance/vector_file.hpp"
#include "certifier/run/npy.hpp"
#include "certifier/run/request.hpp"
#include "certifier/run/run.hpp"
#include "certifier/set/kinds.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace wai::fuzz {
namespace {

using certifier::Shapes;

whg1::Request request_in(std::string_view npy) {
  return certifier::request_for({{read_npy(bytes_of(npy), Shapes::of_graph)}});
}

void test_tensor(const whg1::Tensor& tensor) {
  require(tensor.data.size() == UInt128{tensor.channels} * tensor.plane(),
          "a tensor has the elements of its shape");
  const certifier::Array array = certifier::array_of(tensor);
  require(request_in(text_of(write_npy(array).joined())).inputs == std::vector{tensor},
          "a tensor survives .npy");
  std::string text;
  report::JsonWriter out(text);
  write_arrays(out, {&array, 1}, Shapes::of_graph);
  require(certifier::read_tensor(*json::Document(text).root().items().begin()) == tensor,
          "a tensor survives JSON");
}

std::vector<whg1::Request> requests_in(std::string_view file) {
  if (member_of(file).kind() == certifier::FileKind::npy) return {request_in(file)};
  const auto document = certifier::read_json(member_of(file));
  std::vector<whg1::Request> requests;
  for (const json::Value decode : document->root().items()) {
    requests.push_back(request_for(read_decode(decode, Shapes::of_graph)));
  }
  return requests;
}

}  // namespace

void fuzz_vectors(std::string_view input) {
  const auto judge = [](std::string_view text) {
    return certifier::conformance::judge_vector_file("vectors.jsonl", member_of(text), nullptr,
                                                     {.limit = small_run, .write_to = "answered"});
  };
  const auto judged = judge(input);
  const auto lines = static_cast<std::size_t>(std::ranges::count(input, '\n')) + 1;
  require(judged.counts.total() <= lines, "a line holds one vector at most");
  require(!judged.findings.empty() || judged.counts.failed + judged.counts.unjudged == 0,
          "a vector that does not pass has a finding");
  require(!judged.findings.empty() || judged.counts.total() != 0, "an empty file does not pass");
  test_report({.command = "conformance", .findings = judged.findings});
  const auto* written = std::get_if<certifier::SharedBlob>(&judged.answered);
  if (written == nullptr) return;
  const auto again = judge((*written)->text());
  require(again.findings.empty() && again.counts.passed == judged.counts.total(),
          "what is written passes");
  require(std::get<certifier::SharedBlob>(again.answered)->text() == (*written)->text(),
          "what is written is written again as it is");
}

// A .npy file or a list of decodes, and then the graph.
void fuzz_tensors(std::string_view input) {
  const std::vector<std::string_view> files = files_of(input);
  const std::vector<whg1::Request> requests = requests_in(files.front());
  never_refused([&] {
    for (const whg1::Request& request : requests)
      std::ranges::for_each(request.inputs, test_tensor);
  });
  const whg1::Pieces graph(bytes_of(files.back()));
  const whg1::LoadedGraph loaded = whg1::load_graph(graph);
  certifier::require_runnable(loaded);
  test_decodes(loaded, requests);
}

}  // namespace wai::fuzz

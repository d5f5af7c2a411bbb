// Witnesses as files that `run --input` reads.
#pragma once

#include "certifier/conditions/objection.hpp"
#include "certifier/set/foreign.hpp"

namespace wai::audit {

// Saves a witness and gives its path. Gives nothing if other content has that name.
using SaveWitness =
    std::function<std::optional<std::string>(const std::string& name, const Content& content)>;

class Witnesses {
 public:
  // `model_words` is the model as a command line has it. With no `save`, none is saved.
  Witnesses(std::string model_words = "MODEL", SaveWitness save = {},
            std::shared_ptr<const certifier::Foreign> foreign = {})
      : model_words_(std::move(model_words)),
        save_(std::move(save)),
        foreign_(std::move(foreign)) {}

  const std::string& model_words() const { return model_words_; }
  // Saves the decodes that show these values, and has the finding say where.
  void add(std::span<const Shown> shown, report::Finding& finding);

 private:
  // Gives nothing if a name is taken.
  std::optional<std::string> save_as(const std::string& stem, const Content& text,
                                     const Shown& first);

  std::string model_words_;
  SaveWitness save_;
  std::shared_ptr<const certifier::Foreign> foreign_;
  std::map<std::string, std::size_t> names_tried_;
  std::size_t files_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace wai::audit

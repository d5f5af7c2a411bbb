#include "certifier/lower/network.hpp"

#include <fmt/format.h>

#include "certifier/lower/range_check.hpp"
#include "whg1/cursor.hpp"
#include "whg1/read_parameters.hpp"

namespace wai::certifier {
namespace {

using whg1::Width;

enum class Tag : std::uint8_t { conv_transpose, conv, igdn, relu, leaky };

class NetworkReader {
 public:
  NetworkReader(const whg1::Pieces& bytes, NetworkFormat format, std::size_t start)
      : in_(bytes, start), audio_(format == NetworkFormat::wam1) {}

  Network read(Bytes bytes) && {
    in_.magic(audio_ ? "WAM1" : "WHM1");
    network_.fraction_bits = in_.read<std::uint32_t>("afrac", 1, 30);
    gamma_shift_ = in_.read<std::uint32_t>("gf", 0, whg1::most_shift);
    in_.read<std::uint32_t>("shift", 0, whg1::most_shift);
    // The low byte of that field serves as every layer's one shift.
    constexpr std::size_t shift_offset = 12;
    shift_ = {bytes.subspan(shift_offset, 1), Width::i8};
    const auto layers = in_.read<std::uint32_t>("n_layers", 1);
    // A count that the file cannot hold is refused where the file ends.
    check_layer_count(std::min<std::size_t>(layers, in_.left()));
    for (std::uint32_t i = 0; i < layers; ++i) {
      in_.enter("layer", i);
      network_.layers.push_back(read_layer());
    }
    in_.expect_end();
    if (channels_ == 0)
      in_.refuse("no layer gives a channel count; one of tag 0, 1 or 2 is needed");
    return std::move(network_);
  }

 private:
  Layer read_layer() {
    const std::size_t start = in_.offset();
    const Tag tag = in_.code("the tag", Tag::leaky);
    if (audio_ && tag != Tag::conv_transpose && tag != Tag::igdn) {
      in_.refuse(fmt::format("the tag is {}; WAM1 allows only 0 and 2", static_cast<int>(tag)));
    }
    if (tag == Tag::relu) return {whg1::Relu{}};
    Layer layer =
        tag == Tag::leaky ? read_leaky() : (tag == Tag::igdn ? read_igdn() : read_convolution(tag));
    if (!layer.safe_input) {
      in_.refuse_at(
          start,
          "a bias is so large that the range check leaves no input, not even 0, within 64 bits");
    }
    channels_ = layer.out_channels.value_or(channels_);
    return layer;
  }

  std::uint32_t read_input_channels(std::string_view field) {
    const auto channels = in_.read<std::uint32_t>(field, 1);
    if (channels_ == 0) {
      network_.input_channels = channels;
    } else if (channels != channels_) {
      in_.refuse(
          fmt::format("{} is {}, but {} channels reach this layer", field, channels, channels_));
    }
    return channels;
  }

  Layer read_convolution(Tag tag) {
    const std::uint32_t in = read_input_channels("in");
    const auto out = in_.read<std::uint32_t>("out", 1);
    whg1::Axis columns{in_.read<std::uint32_t>("k", 1), in_.read<std::uint32_t>("stride", 1),
                       in_.read<std::uint32_t>("p")};
    if (tag == Tag::conv_transpose) columns.output_pad = in_.read<std::uint32_t>("op");
    const whg1::Axis rows = audio_ ? whg1::Axis{} : columns;
    const whg1::IntArray weights =
        in_.array("the weights", {in, out, rows.kernel, columns.kernel}, Width::i16);
    const whg1::Requant requant{.bias_kind = whg1::BiasKind::post,
                                .multiplier_spread = whg1::Spread::per_channel,
                                .multipliers = in_.array("mult", {out}, Width::i64),
                                .shifts = shift_,
                                .biases = in_.array("bias", {out}, Width::i64)};
    const std::optional<Range> safe = safe_input(weights, out, requant);
    if (tag == Tag::conv) return {whg1::Conv{out, 1, rows, columns, requant, weights}, safe, out};
    return {whg1::ConvTranspose{out, rows, columns, requant, weights}, safe, out};
  }

  Layer read_igdn() {
    const std::uint32_t channels = read_input_channels("c");
    const whg1::Igdn op{gamma_shift_, network_.fraction_bits,
                        in_.array("gamma", {channels, channels}, Width::i32),
                        in_.array("beta", {channels}, Width::i64)};
    return {op, safe_input(op), channels};
  }

  Layer read_leaky() {
    const whg1::Leaky op{in_.read<std::int64_t>("a"),
                         in_.read<std::uint32_t>("f", 0, whg1::most_leaky_shift)};
    return {op, safe_input(op)};
  }

  whg1::Cursor in_;
  bool audio_;
  Network network_;
  std::uint32_t gamma_shift_ = 0;
  whg1::IntArray shift_;
  std::uint32_t channels_ = 0;  // that reach the next layer; 0 until a layer has said
};

}  // namespace

Network read_network(Bytes bytes, NetworkFormat format, std::size_t start) {
  const whg1::Pieces pieces(bytes);
  return NetworkReader(pieces, format, start).read(bytes);
}

Network read_network(const File& member, NetworkFormat format) {
  return read_member(member,
                     [&](const File& file) { return read_network(file.blob->bytes(), format); });
}

}  // namespace wai::certifier

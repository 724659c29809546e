// Runs a .pte. Reads an int64 count and that many int64 tokens; writes a count and the floats.
#include <cstdio>
#include <vector>

#include <executorch/extension/module/module.h>
#include <executorch/extension/tensor/tensor.h>

using namespace executorch::extension;

int main(int, char** arguments) {
  Module module(arguments[1]);
  for (int64_t count; fread(&count, 8, 1, stdin) == 1;) {
    std::vector<int64_t> tokens(count);
    if (fread(tokens.data(), 8, count, stdin) != tokens.size()) return 1;
    auto input = from_blob(tokens.data(), {int32_t(count)}, executorch::aten::ScalarType::Long);
    auto result = module.forward(input);
    if (!result.ok()) return 2;
    auto features = result->at(0).toTensor();
    count = features.numel();
    fwrite(&count, 8, 1, stdout);
    fwrite(features.const_data_ptr<float>(), 4, count, stdout);
    fflush(stdout);
  }
}

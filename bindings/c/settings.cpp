#include "onepass/settings.hpp"

#include "boundary.hpp"

using namespace onepass;
using namespace onepass::c;

onepass_status onepass_set_num_threads(int count) {
  return guard(__func__, [&](Call) { set_num_threads(count); });
}

onepass_status onepass_num_threads(int* count) {
  return guard(__func__, [&](Call call) { *call.present(count, "count") = num_threads(); });
}

onepass_status onepass_set_cpu_target(const char* name) {
  return guard(__func__, [&](Call call) { set_cpu_target(call.present(name, "name")); });
}

onepass_status onepass_cpu_target(char** text) {
  return make_text(__func__, text, [](Call) { return cpu_target(); });
}

onepass_status onepass_set_jit(bool enabled) {
  return guard(__func__, [&](Call) { set_jit(enabled); });
}

onepass_status onepass_set_check(bool enabled) {
  return guard(__func__, [&](Call) { set_check(enabled); });
}

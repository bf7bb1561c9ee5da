//===- Runtime.c - The table of functions ---------------------------------===//

#include "deformjit/Runtime.h"

void dj_init_runtime(DJRuntime *runtime) {
  runtime->compare_bytes = dj_compare_bytes;
  runtime->compare_numerics = dj_compare_numerics;
  runtime->set_has_string = dj_set_has_string;
  runtime->pack_numeric = dj_pack_numeric;
  runtime->divide_decimals = dj_divide_decimals;
  runtime->decimal_remainder = dj_decimal_remainder;
  runtime->round_decimal = dj_round_decimal;
  runtime->round_quotient = dj_round_quotient;
  runtime->pack_string = dj_pack_string;
#define DJ_HELPER(Name, function, ...) runtime->function = dj_##function;
#include "deformjit/Helpers.def"
}

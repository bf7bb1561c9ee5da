//===- Enums.c - The order of an enum's labels ----------------------------===//

#include "deformjit/Runtime.h"

/// A type's labels mostly have every second OID.
DJLabel *dj_find_label(DJEnum *type, uint32_t oid) {
  uint32_t at = oid >> 1 & type->mask;
  while (type->labels[at].oid != oid && type->labels[at].oid != 0)
    at = (at + 1) & type->mask;
  return &type->labels[at];
}

DJOutcome dj_enum_place(DJResult *result, int64_t oid, void *type) {
  const DJLabel *label = dj_find_label(type, (uint32_t)oid);
  result->real = label->place;
  return label->oid != 0 ? DJ_VALUE : DJ_RARE;
}

//===- Values.h - Values as text ------------------------------------------===//

#ifndef DEFORMJIT_TOOLS_GEN_RUN_VALUES_H
#define DEFORMJIT_TOOLS_GEN_RUN_VALUES_H

#include "Tuples.h"

namespace deformjit {

std::string lowerCase(std::string_view Text);

/// The stored bytes of a value, without any varlena header; none if \p Text is
/// not of the type.
std::optional<std::string> parseValue(Type Ty, std::string_view Text);
/// What parseValue accepts, for error messages.
std::string expectedValue(Type Ty);

/// A datum that the server would not have made is marked "(malformed)".
std::string formatDatum(Type Ty, DJDatum Datum, bool IsNull);
/// Of a by-reference value without its varlena header.
std::string formatContents(Type Ty, std::string_view Contents);

} // namespace deformjit

#endif // DEFORMJIT_TOOLS_GEN_RUN_VALUES_H

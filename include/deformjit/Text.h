//===- Text.h - What the helpers of text are given ------------------------===//

#ifndef DEFORMJIT_TEXT_H
#define DEFORMJIT_TEXT_H

#include <stdbool.h>
#include <stdint.h>

/// A change of case that takes each character by itself.
typedef struct DJCaseMap {
  /// What a byte becomes, or 0 to ask `wide` about the character that it
  /// starts.
  uint8_t bytes[256];
  /// 'A' or 'a' if, of all ASCII, just the 26 letters from there change, each
  /// to its other case. Otherwise 0.
  uint8_t first_letter;
  /// Maps a code point of UTF-8 text. Without it, that is a rare case.
  uint32_t (*wide)(uint32_t code, void *locale);
  void *locale;
} DJCaseMap;

#endif // DEFORMJIT_TEXT_H

//===- Qualifiers.h - Words that select a variant of an operator ----------===//
//
// As in (timestamp-trunc month t.1) and (round nearest 2 t.1). Both sides keep
// the word and the scale that may follow it in one number.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_QUALIFIERS_H
#define DEFORMJIT_QUALIFIERS_H

// clang-format off
#define DJ_WORDS(X)                                                            \
  /* Ways to round. Ties go away from zero in a numeric, to even in a float. */\
  X(NEAREST, "nearest") X(DOWN, "down") X(UP, "up") X(TO_ZERO, "to-zero")      \
  /* Units, which can be truncated to as well as extracted. */                 \
  X(MILLISECOND, "millisecond") X(SECOND, "second") X(MINUTE, "minute")        \
  X(HOUR, "hour") X(DAY, "day") X(WEEK, "week") X(MONTH, "month")              \
  X(QUARTER, "quarter") X(YEAR, "year") X(DECADE, "decade")                    \
  X(CENTURY, "century") X(MILLENNIUM, "millennium")                            \
  X(MICROSECOND, "microsecond")                                                \
  /* Other parts. The last two are microseconds in an int8. */                 \
  X(DOW, "dow") X(ISODOW, "isodow")                                            \
  X(DOY, "doy") X(ISOYEAR, "isoyear") X(EPOCH, "epoch") X(TIME, "time")
// clang-format on

typedef enum DJWord {
  DJ_NO_WORD,
#define DJ_WORD(name, spelling) DJ_##name,
  DJ_WORDS(DJ_WORD)
#undef DJ_WORD
} DJWord;

static inline const char *dj_word_spelling(DJWord word) {
#define DJ_WORD(name, spelling) spelling,
  static const char *const spellings[] = {"", DJ_WORDS(DJ_WORD)};
#undef DJ_WORD
  return spellings[word];
}

static inline int dj_qualifier(DJWord word, unsigned scale) {
  return (int)((unsigned)word << 8 | scale);
}
static inline DJWord dj_word_of(unsigned qualifier) {
  return (DJWord)(qualifier >> 8);
}
static inline unsigned dj_scale_of(unsigned qualifier) {
  return qualifier & 0xFF;
}

#endif // DEFORMJIT_QUALIFIERS_H

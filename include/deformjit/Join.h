//===- Join.h - The state of joins' stages and of a `build` sink ----------===//
//
// Plain C. A hash table is the server's own: an array of chains, in the order
// in which the interpreter meets a row's partners.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_JOIN_H
#define DEFORMJIT_JOIN_H

#include "deformjit/ABI.h"

/// The address of a DJPartner, or 0. In a `shared` table, see `segments`.
typedef uint64_t DJLink;

/// Mirrors HashJoinTupleData. A minimal tuple follows.
typedef struct DJPartner {
  DJLink next;
  uint32_t hash;
} DJPartner;

enum {
  /// Where a heap tuple with the partner's fields would start.
  DJ_PARTNER_TUPLE = 8,
  /// In its t_infomask2: some row has matched it.
  DJ_PARTNER_MATCHED = 0x8000,
  /// A link that says that the row belongs to a later batch.
  DJ_LATER_BATCH = 1
};

/// Stands for the hash of a row that a NULL key keeps out of the table.
#define DJ_NO_HASH UINT64_MAX

typedef struct DJChains {
  const DJLink *buckets; ///< By `hash & mask`.
  uint64_t mask;
} DJChains;

typedef struct DJProbe {
  DJChains chains; ///< If it has no buckets, `find` is asked.
  /// A shared link's address is `link + segments[link >> shift]`.
  const uint64_t *segments;
  uint64_t shift;

  /// A stage without keys starts with these. So does one that `yields`, if it
  /// `resumes` a row that has had a partner.
  DJLink start;
  uint64_t hash;
  bool resumes;
  /// Written like `hash` by a stage that yields: the row's present partner, or
  /// NULL if it can have no other.
  const DJPartner *partner;

  bool *has_key;       ///< Set when a row has been hashed.
  uint64_t *rows;      ///< That have entered the stage.
  uint64_t candidates; ///< Pairs that have passed `match`.
  uint64_t rejected;   ///< Those of them that have failed `where`.

  /// The `row` is written here before `postpone` is called.
  DJDatum *values;
  bool *isnull;
  DJLink (*find)(struct DJProbe *, uint64_t hash);
  void (*postpone)(struct DJProbe *, uint64_t hash);

  /// Called between a row's partners, if they are many or have used memory.
  /// What is allocated from here on need only last until one of these two.
  void (*next_partner)(struct DJProbe *);
  void (*end_partners)(struct DJProbe *);
} DJProbe;

/// The state of a `lookup` stage.
typedef struct DJLookup {
  /// Only its `rows`, `rejected`, `next_partner` and `end_partners` are used.
  DJProbe *probe;
  DJArgument *keys; ///< Written before `start` is called.
  void (*start)(struct DJLookup *);
  /// Returns whether there is another partner. If so, that has these leading
  /// columns in its `tuple`, or if that is NULL in its `values`.
  int32_t (*next)(struct DJLookup *, uint64_t columns);
  DJInput partner;
} DJLookup;

/// What a `merge` stage does next. It can start and stop before each of these.
typedef enum DJMergeStep {
  DJ_MERGE_NEXT_OUTER, ///< After a match: the marked rows may match again.
  DJ_MERGE_NEXT_INNER,
  DJ_MERGE_SKIP_OUTER, ///< In search of a match.
  DJ_MERGE_SKIP_INNER,
  DJ_MERGE_DRAIN_OUTER, ///< The other side has ended.
  DJ_MERGE_DRAIN_INNER
} DJMergeStep;

/// One input of a merge join, at its present row.
typedef struct DJMergeSide {
  DJInput row;   ///< In its `tuple`, or if that is NULL in its `values`.
  DJDatum *keys; ///< The kernel keeps them here. NULLs are never compared.
  bool has_row;
  bool is_matched; ///< Or has been passed on without a partner.
} DJMergeSide;

/// The state of a `merge` stage.
typedef struct DJMerge {
  DJMergeSide outer, inner;
  DJInput marked; ///< The first inner row of the latest match.
  uint64_t step;  ///< A DJMergeStep.
  uint64_t fuel;  ///< The kernel returns rather than fetch more rows than this.
  uint64_t rejected; ///< Pairs that have failed `where`.
  bool has_ended;

  /// These set a side's `row` and `has_row`. The last is for a row before which
  /// no mark will be restored.
  void (*next_outer)(struct DJMerge *);
  void (*next_inner)(struct DJMerge *);
  void (*skip_inner)(struct DJMerge *);
  /// Makes the inner row the marked one, and the other way round.
  void (*mark)(struct DJMerge *);
  void (*restore)(struct DJMerge *);
  /// For a `called` key: negative if the outer side's comes first in the join's
  /// order, and positive if the inner side's does.
  int32_t (*compare)(struct DJMerge *, uint64_t key);
  /// An input is out of order. This does not return.
  void (*fail)(struct DJMerge *);
} DJMerge;

typedef struct DJBuild {
  /// The `row` is written here before `insert` is called with a hash.
  DJDatum *values;
  bool *isnull;
  void (*insert)(struct DJBuild *, uint64_t hash);
  DJChains chains; ///< Only prefetched, so it may be out of date.
} DJBuild;

#endif // DEFORMJIT_JOIN_H

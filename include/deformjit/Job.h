//===- Job.h - How a backend asks for a compilation -----------------------===//
//
// A backend writes a description to STEM.request, locks that file and one of a
// few slot files, and starts
//
//   deformjit-gen --job=STEM --build-id=N --time-limit=MS --memory-limit=MB
//                 --cache-limit=KB --emit=FORM --tier=TIER
//
// with both locks inherited, so they last exactly as long as the compiler. The
// outcome is an image or a failure, renamed into place. The request is then
// removed; one that stays tells that there was no outcome. The exit status is 0
// whatever happens: a postmaster that is PID 1 inherits orphans, and takes any
// other status for a crash.
//
//===----------------------------------------------------------------------===//

#ifndef DEFORMJIT_JOB_H
#define DEFORMJIT_JOB_H

#define DJ_SLOT_SUFFIX ".slot"
#define DJ_REQUEST_SUFFIX ".request"
#define DJ_PARTIAL_SUFFIX ".partial"
#define DJ_IMAGE_SUFFIX ".image"
/// Holds one line that says why there is no image.
#define DJ_FAILURE_SUFFIX ".failure"

/// The request is standard input, and the slot is this descriptor.
enum { DJ_SLOT_DESCRIPTOR = 3 };

#endif // DEFORMJIT_JOB_H

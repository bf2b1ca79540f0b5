// Whether each scan still finds its earlier steps done.
//
//   for i<4                                  The step loops, `to` and `ti`, spell out t in order.
//     for to<3                               They are serial, and S lives outside them.
//       for ti<2                             With `i` fixed, the loops from `to` inwards write all
//         for j<8                            that they read of S.
//           S[i, t = to * 2 + ti, j] = ... S[i, t - 1, 7 - j] ...
//
// Why that is enough. What the stage reads of itself has a smaller t, so it belongs to an earlier
// iteration of the step loops, whatever the other loops between them are at. That iteration has
// ended, since any reduction lies inside it. A loop on a GPU's axes runs side by side with all the
// others wherever it stands, so it counts as fixed. After `loop_partition`, what an earlier part
// wrote counts too.

#pragma once

#include "ir/site.h"
#include "schedule/edit.h"

namespace tilesmith {

Refusable<void> check_scans(const Edit& edit);

/// Whether the stage is a scan, and what one iteration of the loop computes may feed another.
bool carries_along(const Site& site, const Loop& loop);

}  // namespace tilesmith

#pragma once

namespace tilesmith::fuzz {

/// The commit that this program was built from, with `-dirty` after it if files differed from it.
/// `unknown` outside a checkout.
const char* built_commit();

}  // namespace tilesmith::fuzz

#pragma once

#include <string>

#include "driftmf/export.h"

namespace driftmf {

/// Lets a fit that was cut short go on from its last checkpoint, to the result that it would have had.
/// To resume, fit again with the same data, options and folder.
struct Checkpoint {
  std::string folder{};  ///< Empty: no checkpoints. It is made if it is missing.
  double seconds = 600;  ///< Of work between two checkpoints; 0 writes one at every step.
  bool keep = false;     ///< Leaves the files when the fit ends, as until the model has been saved.
};

/// Deletes the checkpoint files in a folder, and nothing else.
DRIFTMF_API void remove_checkpoint(const std::string& folder);

}  // namespace driftmf

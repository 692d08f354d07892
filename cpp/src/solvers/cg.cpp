#include "solvers/cg.hpp"

#include <cmath>

#include "base/stage.hpp"

namespace driftmf {

SolveReport conjugate_gradients(const VectorSpace& space, const SplitMatrix& matrix, const StoppingRule& rule,
                                Buffer<float>& x, Buffer<float>& residual) {
  SolveReport report;
  const auto settled = [&] {
    const double norm = std::sqrt(space.dot(residual, residual));
    report.residual = norm > 0 ? norm / rule.scale : 0;
    report.converged = report.residual <= rule.tol;
    return report.converged || report.iterations >= rule.iterations;
  };
  if (settled()) return report;

  Buffer<float> solved = space.zeros();
  Buffer<float> direction = space.zeros();
  Buffer<float> image = space.zeros();  // (M - N) direction
  double last_energy = 0;
  const Stage stage(space.context(), rule.stage,
                    Fields::of(report, last_energy, x, residual, direction, image));
  for (bool done = false; !done; done = settled()) {
    stage.reached();
    space.context().report("conjugate gradients", report.iterations, rule.iterations);
    matrix.solve_m(residual, rule.tol / report.residual, solved);
    const double energy = space.dot(residual, solved);
    const double keep = report.iterations == 0 ? 0 : energy / last_energy;
    space.blend(direction, keep, 1, solved);
    space.blend(image, keep, 1, residual);
    matrix.subtract_n(solved, image);
    const double curvature = space.dot(direction, image);
    const bool descends = curvature > 0 && energy > 0;
    if (!descends) break;  // Nothing but rounding is left.
    space.blend(x, 1, energy / curvature, direction);
    space.blend(residual, 1, -energy / curvature, image);
    last_energy = energy;
    ++report.iterations;
  }
  return report;
}

}  // namespace driftmf

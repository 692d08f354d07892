#include "solvers/eigen_axes.hpp"

#include <Eigen/Eigenvalues>

namespace driftmf {

EigenAxes eigen_axes(std::span<const double> matrix, int size, std::int64_t stride) {
  // Eigen is column-major, and reads the lower triangle.
  const Eigen::MatrixXd dense = Eigen::MatrixXd::Map(matrix.data(), size, size, Eigen::OuterStride<>(stride));
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> eigen(dense);
  EigenAxes axes;
  for (int axis = size - 1; axis >= 0; --axis) {
    axes.values.push_back(eigen.eigenvalues()[axis]);
    const double* vector = eigen.eigenvectors().col(axis).data();
    axes.vectors.insert(axes.vectors.end(), vector, vector + size);
  }
  return axes;
}

}  // namespace driftmf

// A Poisson regression whose rows are spread over MPI ranks, checked against the same fit in one process.
//
//     mpirun -n 2 ./mpi_fit

#include <cmath>
#include <print>
#include <random>
#include <wilks/mpi.hpp>
#include <wilks/wilks.hpp>

namespace {

struct Counts {
  std::vector<double> x, y;

  /// Simulates one rank's share. A real program would read it.
  void add_share(int rank) {
    std::mt19937 random(static_cast<unsigned>(rank));
    for (int row = 0; row < 100000; ++row) {
      x.push_back(std::normal_distribution<double>(rank, 1)(random));
      y.push_back(std::poisson_distribution<int>(std::exp(1 - 0.5 * x.back()))(random));
    }
  }

  auto fit(wilks::Peers* peers) const {
    const wilks::Term<double> terms[] = {wilks::intercept_term<double>(), wilks::numeric_term<double>(x)};
    return wilks::fit_glm<double>({.x = {x.size(), terms}, .y = y, .peers = peers}, {.family = wilks::poisson()});
  }
};

bool fits_agree(int rank, int ranks) {
  wilks::MpiPeers peers;
  Counts own;
  own.add_share(rank);
  const auto together = own.fit(&peers);

  Counts all;
  for (int other = 0; other < ranks; ++other) all.add_share(other);
  const auto alone = all.fit(nullptr);
  if (!together || !alone) return false;

  const double gap = std::abs(together->coefficients[1] - alone->coefficients[1]) / alone->std_errors[1];
  if (rank == 0) {
    std::println("{:.0f} rows on {} ranks: slope {:.6f} ({:.6f}), which is {:.1e} standard errors from one process's",
                 together->observations, ranks, together->coefficients[1], together->std_errors[1], gap);
  }
  return gap < 1e-6 && std::abs(together->std_errors[1] / alone->std_errors[1] - 1) < 1e-6 &&
         std::abs(together->aic / alone->aic - 1) < 1e-12;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const bool agree = fits_agree(rank, ranks);
  MPI_Finalize();
  return agree ? 0 : 1;
}

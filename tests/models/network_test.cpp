#include "lib/model/arrays.hpp"
#include "lib/thread_pool.hpp"
#include "models/distributions/random.hpp"
#include "tests/support/instruction_sets.hpp"
#include "tests/support/simulation.hpp"

namespace wilks::test {

using namespace internal;

namespace {

constexpr Activation all_activations[] = {Activation::tanh, Activation::logistic, Activation::relu};

/// In exactly the memory that the size function asks for, which starts as NaNs.
template <class T>
Result<Owned<NetworkFit<T>>> try_training(const Problem<T>& problem,
                                          const std::type_identity_t<NetworkOptions<T>>& options) {
  const auto terms = problem.terms();
  const Data<T> data = problem.data(terms);
  if (const auto checked = check_network(data, options); !checked) return checked.error();
  std::vector<std::byte> nans;
  assign_nan_bytes(nans, network_workspace_bytes(data.x, options));
  Memory memory;
  Workspace workspace{memory.copy<std::byte>(nans)};
  const auto fit = fit_network(data, options, workspace);
  if (!fit) return fit.error();
  return Owned<NetworkFit<T>>{*fit, memory};
}

template <class T>
Owned<NetworkFit<T>> trained(const Problem<T>& problem, const std::type_identity_t<NetworkOptions<T>>& options = {}) {
  const auto fit = try_training(problem, options);
  if (!fit) throw std::runtime_error(fit.error().message);
  return *fit;
}

template <class T>
std::vector<T> network_predictions(const Owned<NetworkFit<T>>& fit, const Problem<T>& problem,
                                   Scale scale = Scale::response) {
  const auto terms = problem.terms();
  const Data<T> rows = problem.data(terms);
  std::vector<T> predictions(rows.x.rows);
  const auto done = predict(fit.network, rows, scale, predictions);
  if (!done) throw std::runtime_error(done.error().message);
  return predictions;
}

template <class T>
double root_mean_square_gap(const std::vector<T>& a, const std::vector<T>& b) {
  double sum = 0;
  for (Index i = 0; i < a.size(); ++i) sum += std::pow(static_cast<double>(a[i] - b[i]), 2);
  return std::sqrt(sum / static_cast<double>(a.size()));
}

/// A surface in which a linear model finds almost nothing. Its standard deviation is about 0.9.
template <class T = double>
Problem<T> saddle(Index rows, T noise, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<T> uniform(-2, 2);
  std::normal_distribution<T> normal;
  Problem<T> problem{.columns = {{}, {}}};
  for (Index i = 0; i < rows; ++i) {
    const T a = uniform(random), b = uniform(random);
    problem.columns[0].push_back(a);
    problem.columns[1].push_back(b);
    problem.y.push_back(std::cos(a) + a * b / 2 + noise * normal(random));
  }
  return problem;
}

Problem<> with_weights_and_offset(const Pairing& pairing, Index rows) {
  std::mt19937 random(7);
  Problem<> problem = simulate(pairing, rows, 2, 3, random);
  for (Index i = 0; i < rows; ++i) {
    problem.weights.push_back(i % 11 == 10 ? 0 : 1 + static_cast<double>(i % 3));
    problem.frequencies.push_back(1 + static_cast<double>(i % 2));
    problem.offset.push_back(0.05 * pairing.reach * std::sin(i));
  }
  return problem;
}

void expect_gradient_matches_differences(const Pairing& pairing, NetworkOptions<double> options) {
  const Problem<> problem = with_weights_and_offset(pairing, 50);
  const auto terms = problem.terms();
  const Data<double> data = problem.data(terms);
  const Architecture architecture = make_architecture(data.x, options);
  Memory memory;
  Workspace workspace = memory.workspace(network_workspace_bytes(data.x, options));
  neural::Loss<double> loss(neural::training_shape(Shape::of(data.x), data.x.rows, architecture, 1), architecture,
                            workspace);
  const GlmOptions<double> response = pairing.options();
  ASSERT_TRUE(loss.bind(data, response, workspace));
  std::vector<double> shares(data.x.rows), weights(architecture.weights()), negative_gradient = weights,
                                                                            unused = weights;
  internal::assign_fold<double>(data, 1, 0, neural::fold_count, shares);
  loss.held_out = shares;
  loss.decay = 0.3;
  Random random(1, 1);
  for (Index j = 0; j < weights.size(); ++j) {
    weights[j] = (j < architecture.output().first_weight ? 0.5 : 0.01) * random.symmetric<double>();
  }

  const double rounding = 1e-7 * loss.evaluate(weights, negative_gradient);
  for (Index j = 0; j < weights.size(); j += 1 + weights.size() / 50) {
    const auto loss_at = [&](double change) {
      std::vector<double> moved = weights;
      moved[j] += change;
      return loss.evaluate(moved, unused);
    };
    ASSERT_NEAR(negative_gradient[j], (loss_at(-1e-6) - loss_at(1e-6)) / 2e-6, rounding) << "weight " << j;
  }
}

TEST(Network, GradientMatchesFiniteDifferences) {
  for (const Activation activation : all_activations) {
    for (const Pairing& pairing : pairings()) {
      SCOPED_TRACE(pairing.name());
      expect_gradient_matches_differences(pairing, {.hidden = {3, 2}, .activation = activation, .skip = true});
    }
    on_each_instruction_set([&] {
      expect_gradient_matches_differences(get_all_pairings()[0], {.hidden = {19, 18}, .activation = activation});
    });
  }
}

TEST(Network, WithNoHiddenLayerAndNoDecayIsTheGlm) {
  for (const Pairing& pairing : pairings()) {
    SCOPED_TRACE(pairing.name());
    const Problem<> problem = with_weights_and_offset(pairing, 500);
    const Fitted<> glm = fit(problem, pairing.options());
    ASSERT_EQ(glm.status, Status::converged);
    const auto net = trained(problem, {.family = pairing.family, .link = pairing.link, .hidden = {}, .decay = 0});
    EXPECT_EQ(net.status, Status::converged);
    EXPECT_NEAR(net.deviance, glm.deviance, 1e-11 * glm.deviance);
    EXPECT_NEAR(net.null_deviance, glm.null_deviance, 1e-11 * glm.null_deviance);
    const std::vector<double> eta = network_predictions(net, problem, Scale::link);
    for (Index i = 0; i < eta.size(); ++i) ASSERT_NEAR(eta[i], glm.eta(i), 1e-5 * pairing.reach);
  }
}

TEST(Network, LearnsASurfaceAndItsPredictionsGiveItsDeviance) {
  const Problem<> problem = saddle(400, 0.2), truth = saddle(200, 0.0, 2);
  for (const Activation activation : all_activations) {
    const bool is_relu = activation == Activation::relu;
    const auto net = trained(
        problem, {.hidden = is_relu ? HiddenLayers{8, 4} : HiddenLayers{6}, .activation = activation, .skip = is_relu});
    EXPECT_EQ(net.status, Status::converged);
    EXPECT_LT(root_mean_square_gap(network_predictions(net, truth), truth.y), is_relu ? 0.15 : 0.08);
    EXPECT_NEAR(root_mean_square_gap(network_predictions(net, problem), problem.y), std::sqrt(net.deviance / 400),
                1e-12);
    EXPECT_GT(net.held_out_deviance, net.deviance);
    EXPECT_LT(net.held_out_deviance, 400 * 0.3 * 0.3);
  }
}

TEST(Network, LearnsInFloat) {
  const Problem<float> truth = saddle(200, 0.0F, 2);
  EXPECT_LT(root_mean_square_gap(network_predictions(trained(saddle(400, 0.2F)), truth), truth.y), 0.08);
}

TEST(Network, FindsNothingInNoise) {
  const auto net = trained(saddle(300, 1000.0));
  EXPECT_GT(net.deviance, 0.95 * net.null_deviance);
}

TEST(Network, UnitsDoNotMatter) {
  const Problem<> problem = saddle(200, 0.2);
  Problem<> other = problem;
  for (double& x : other.columns[0]) x = 1.7e9 + 3600 * x;
  for (double& x : other.columns[1]) x *= 1e200;
  for (double& y : other.y) y = 5e-7 + 1e-9 * y;
  other.weights.assign(200, 1e6);
  const auto net = trained(problem, {.hidden = {4}, .decay = 0.5}),
             same = trained(other, {.hidden = {4}, .decay = 0.5});
  std::vector<double> back = network_predictions(same, other);
  for (double& y : back) y = (y - 5e-7) / 1e-9;
  EXPECT_LT(root_mean_square_gap(back, network_predictions(net, problem)), 1e-3);
  EXPECT_NEAR(same.loss, net.loss, 1e-6 * net.loss);
}

TEST(Network, FrequenciesAreCopiesAndZeroWeightRowsAreIgnored) {
  Problem<> counted = saddle(150, 0.2);
  std::vector<Index> copies;
  for (Index i = 0; i < 150; ++i) {
    counted.frequencies.push_back(static_cast<double>(i % 3));
    copies.insert(copies.end(), i % 3, i);
  }
  counted.y[0] = counted.columns[0][3] = not_a_number<double>;
  Problem<> expanded = counted.rows(copies);
  expanded.frequencies.clear();
  const NetworkOptions<double> options{.hidden = {4}, .decay = 0.5, .folds = 0};
  EXPECT_LT(root_mean_square_gap(network_predictions(trained(counted, options), expanded),
                                 network_predictions(trained(expanded, options), expanded)),
            1e-3);
}

TEST(Network, CopiesOfARowAreHeldOutSeparately) {
  // Were a row held out whole, its twin with the other y would mislead every fold.
  const std::vector<double> shares{0.1, 0.6, 0.9, 0.5, 0.2};
  Problem<> table{.columns = {{}}};
  for (Index i = 0; i < 10; ++i) {
    table.columns[0].push_back(static_cast<double>(i % 5));
    table.y.push_back(i < 5 ? 1 : 0);
    table.frequencies.push_back(2000 * (i < 5 ? shares[i] : 1 - shares[i - 5]));
  }
  const std::vector<double> mu = network_predictions(trained(table, {.family = binomial()}), table);
  for (Index i = 0; i < 5; ++i) EXPECT_NEAR(mu[i], shares[i], 0.02);
}

TEST(Network, BacktracksIntoTheRangeOfTheMean) {
  std::mt19937 random(3);
  Problem<> problem = saddle(300, 0.0);
  double true_deviance = 0;
  for (double& y : problem.y) {
    const double mu = 3 * std::max(y, 0.01);
    y = std::poisson_distribution<int>(mu)(random);
    true_deviance += 2 * (y == 0 ? mu : y * std::log(y / mu) - y + mu);
  }
  for (const Link<double> link : {Link<double>(identity_link()), Link<double>(sqrt_link())}) {
    const auto net = trained(problem, {.family = poisson(), .link = link});
    EXPECT_NE(net.status, Status::not_converged);
    EXPECT_LT(net.deviance, 1.15 * true_deviance) << link.name();
    const double on_boundary = fit(problem, {.family = poisson(), .link = link}).deviance;
    EXPECT_NEAR(trained(problem, {.family = poisson(), .link = link, .hidden = {}, .decay = 0}).deviance, on_boundary,
                1e-3);
    EXPECT_GE(std::ranges::min(network_predictions(net, problem)), -1e-9);
  }
}

TEST(Network, BitsDependOnTheSeedAlone) {
  const Problem<> problem = saddle(7000, 0.2);
  NetworkOptions<double> options{.decay = 1, .max_iterations = 20};
  const auto net = trained(problem, options);
  ThreadPool pool(3);
  options.executor = &pool;
  EXPECT_TRUE(std::ranges::equal(trained(problem, options).network.weights, net.network.weights));
  options.seed = 2;
  EXPECT_FALSE(std::ranges::equal(trained(problem, options).network.weights, net.network.weights));
  EXPECT_EQ(net.status, Status::not_converged);
}

TEST(Network, APredictionDependsOnItsRowAlone) {
  const Problem<> problem = with_weights_and_offset(get_all_pairings()[3], 100);
  const auto net = trained(problem, {.family = binomial(), .decay = 0.1});
  const std::vector<double> all = network_predictions(net, problem);
  on_each_instruction_set(
      [&] { EXPECT_EQ(network_predictions(net, problem.rows({57, 2})), (std::vector{all[57], all[2]})); });
}

TEST(Network, RejectsBadInput) {
  const Problem<> good = saddle(20, 0.2);
  const auto rejection = [](const Problem<>& problem, const NetworkOptions<double>& options) -> std::string {
    const auto fit = try_training(problem, options);
    return fit ? "" : fit.error().message;
  };
  Problem<> constant = good, broken = good;
  constant.y.assign(20, 0.1);
  broken.columns[1][7] = infinity<double>;
  EXPECT_EQ(try_training(broken, {}).error().row, 7U);
  for (const auto& [message, part] : {std::pair{rejection(good, {.decay = -1}), "decay"},
                                      {rejection(good, {.hidden = {4, 0, 4}}), "no units"},
                                      {rejection(good, {.hidden = {no_index}}), "100000"},
                                      {rejection(good, {.folds = 0}), "give the decay"},
                                      {rejection(good, {.restarts = 0}), "restarts"},
                                      {rejection(good, {.family = poisson()}), "negative"},
                                      {rejection(good.rows({0, 1, 2}), {}), "too few rows"},
                                      {rejection(constant, {}), "nothing to learn"}}) {
    EXPECT_TRUE(message.contains(part)) << part << " in " << message;
  }

  const auto terms = good.terms();
  std::vector<std::byte> little(4096);
  Workspace workspace{little};
  EXPECT_EQ(fit_network(good.data(terms), {}, workspace).error().code, Error::Code::workspace_too_small);
}

}  // namespace
}  // namespace wilks::test

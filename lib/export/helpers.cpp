// The helper functions of an exported header, as CodeWriter patterns. A missing number is NaN, a missing string is a
// null pointer, and a boolean is 0 or 1.

#include "code_writer.hpp"

namespace wilks::internal::exporting {
namespace {

constexpr std::string_view helper_definitions[] = {
    R"(static inline % $_compare_strings(const char *a, const char *b) {
  if (!a || !b) return (%)NAN;
  while (*a && *a == *b) ++a, ++b;
  return (%)((unsigned char)*a - (unsigned char)*b);
}
)",
    R"(// Returns the index of x in levels, or -1.
static inline % $_find_text(const char *x, const char *const *levels, int count) {
  if (!x) return (%)NAN;
  while (count-- > 0 && $_compare_strings(x, levels[count]) != 0) continue;
  return (%)count;
}
)",
    R"(// Returns the index of the nearest level that agrees with x to about 15 digits, or -1.
static inline % $_find_number(% x, const % *levels, int count) {
  % position = -1, min_distance = fabs@(x) * 5e-15@;
  if (isnan(x)) return x;
  for (int k = 0; k < count; ++k) {
    if (x == levels[k]) return (%)k;
    if (fabs@(x - levels[k]) < min_distance) min_distance = fabs@(x - levels[k]), position = (%)k;
  }
  return position;
}
)",
    R"(static inline % $_parse_boolean(const char *x) {
  static const char *const literals[] = {"FALSE", "False", "false", "TRUE", "True", "true"};
  const % position = $_find_text(x, literals, 6);
  return position >= 0 ? (%)(position >= 3) : (%)NAN;
}
)",
    R"(static inline % $_logical_and(% a, % b) {
  return a == 0 || b == 0 ? 0 : isnan(a) || isnan(b) ? (%)NAN : 1;
}
)",
    R"(static inline % $_logical_or(% a, % b) {
  return fabs@(a) > 0 || fabs@(b) > 0 ? 1 : isnan(a) || isnan(b) ? (%)NAN : 0;
}
)",
    R"(static inline % $_sign(% x) { return x > 0 ? 1 : x < 0 ? -1 : x; }
)",
    R"(static inline % $_pmin(% a, % b) { return isnan(a) || a < b ? a : b; }
)",
    R"(static inline % $_pmax(% a, % b) { return isnan(a) || a > b ? a : b; }
)",
    R"(static inline % $_power(% x, % y) { return y == 2 ? x * x : pow@(x, y); }
)",
    R"(static inline % $_log(% x, % base) {
  return base == 10 ? log10@(x) : base == 2 ? log2@(x) : log@(x) / log@(base);
}
)",
    R"(// The remainder with the sign of the divisor.
static inline % $_remainder(% a, % b) {
  const % rest = fmod@(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}
)",
    R"(static inline % $_quotient(% a, % b) {
  return b == 0 || !isfinite(a) || !isfinite(b) ? floor@(a / b) : round@((a - $_remainder(a, b)) / b);
}
)",
    R"(// The nearer of the two neighbouring decimals, and the even one in a tie.
static inline % $_round(% x, % digits) {
  const % unit = pow@(10, round@(digits)), down = floor@(x * unit);
  const % below = down / unit, above = ceil@(x * unit) / unit;
  if (fabs@(down) > 1e15@) return x;
  return x - below < above - x || (x - below == above - x && fmod@(down, 2) == 0) ? below : above;
}
)",
    R"(// An orthogonal polynomial, by its three-term recurrence.
static inline % $_poly(% x, const % *recurrence, int degree) {
  % previous = 0, current = 1 / recurrence[0];
  for (; degree > 0; --degree, recurrence += 2) {
    const % next = ((x - recurrence[1]) * current - recurrence[0] * previous) / recurrence[2];
    previous = current;
    current = next;
  }
  return current;
}
)",
    R"(// A cubic spline from its B-spline coefficients, by de Boor's algorithm. Beyond the knots it is a line.
static inline % $_evaluate_spline(% x, const % *knots, int count, const % *c, % first_slope, % last_slope) {
  int low = 0, high = count - 1;
  if (x <= knots[low]) return c[0] + (x - knots[low]) * first_slope;
  if (x >= knots[high]) return c[count + 1] + (x - knots[high]) * last_slope;
  while (high - low > 1) {
    const int middle = low + (high - low) / 2;
    if (x < knots[middle]) high = middle; else low = middle;
  }
  % d[4] = {c[low], c[low + 1], c[low + 2], c[low + 3]};
  for (int pass = 1; pass <= 3; ++pass) {
    for (int k = 3; k >= pass; --k) {
      const int left = low + k - 3, right = high + k - pass;
      const % from = knots[left < 0 ? 0 : left], to = knots[right < count ? right : count - 1];
      d[k] = ((to - x) * d[k - 1] + (x - from) * d[k]) / (to - from);
    }
  }
  return d[3];
}
)",
    R"(static inline % $_evaluate_smooth(% x, const % *knots, int count, const % *c) {
  return $_evaluate_spline(x, knots, count, c, 3 * (c[1] - c[0]) / (knots[1] - knots[0]),
                           3 * (c[count + 1] - c[count]) / (knots[count - 1] - knots[count - 2]));
}
)",
    R"(static inline % $_wrap_into_period(% x, % lower, % upper) {
  const % phase = fmod@(x - lower, upper - lower);
  return lower <= x && x <= upper ? x : phase < 0 ? upper + phase : lower + phase;
}
)",
    R"(// One B-spline, by de Boor's algorithm. Beyond the knots the outermost polynomial continues.
static inline % $_b_spline(% x, const % *knots, int count, int degree, int index) {
  int low = 0;
  % d[31] = {0};
  if (!isfinite(x)) return x;
  while (low + 2 < count && x >= knots[low + 1]) ++low;
  if (index < low || index > low + degree) return 0;
  d[index - low] = 1;
  for (int pass = 1; pass <= degree; ++pass) {
    for (int k = degree; k >= pass; --k) {
      const int left = low + k - degree, right = low + 1 + k - pass;
      const % from = knots[left < 0 ? 0 : left], to = knots[right < count ? right : count - 1];
      d[k] = ((to - x) * d[k - 1] + (x - from) * d[k]) / (to - from);
    }
  }
  return d[degree];
}
)",
    R"(// Returns the number of the band that contains x, from 1, or NAN.
static inline % $_find_band(% x, const % *breaks, int count, int is_right_closed, int includes_end) {
  for (int k = 1; k < count; ++k) {
    if (is_right_closed ? breaks[k - 1] < x && x <= breaks[k] : breaks[k - 1] <= x && x < breaks[k]) return (%)k;
  }
  if (includes_end && x == breaks[0]) return 1;
  return includes_end && x == breaks[count - 1] ? (%)(count - 1) : (%)NAN;
}
)",
    R"(// Each record is a key and then a value. Returns the value for this key, or -1.
static inline % $_find_record(const % *key, int key_size, const % *records, int count) {
  for (; count > 0; --count, records += key_size + 1) {
    int k = 0;
    while (k < key_size && key[k] == records[k]) ++k;
    if (k == key_size) return records[k];
  }
  return -1;
}
)",
    R"(static inline % $_plogis(% x) { return 1 / (1 + exp@(-x)); }
)",
    R"(static inline % $_qlogis(% p) { return log@(p / (1 - p)); }
)",
    R"(static inline % $_pnorm(% x) { return erfc@(-x * 0.70710678118654752@) / 2; }
)",
    R"(// Newton's method on the logarithm of the smaller tail, which is concave, from an asymptotic expansion.
static inline % $_qnorm(% p) {
  const % tail = p < 0.5@ ? p : 1 - p, t = -2 * log@(tail);
  if (!isfinite(t)) return p < 0.5@ ? -t : t;
  % x = -sqrt@(fmax@(0, t - log@(6.283185307179586@ * t)));
  for (int k = 0; k < 6; ++k) {
    const % current = $_pnorm(x);
    x -= log@(current / tail) * current / exp@(-x * x / 2) * 2.5066282746310002@;
  }
  return p < 0.5@ ? x : -x;
}
)",
    R"(static inline % $_dot(% sum, const % *weights, const % *values, int count) {
  for (int k = 0; k < count; ++k) sum += weights[k] * values[k];
  return sum;
}
)",
};

}  // namespace

std::string_view find_helper_definition(std::string_view name) {
  const std::string heading = "inline % $_" + std::string(name) + '(';
  for (const std::string_view definition : helper_definitions) {
    if (definition.contains(heading)) return definition;
  }
  return {};
}

}  // namespace wilks::internal::exporting

#include "contours.hpp"

#include <cmath>
#include <map>
#include <set>

#include "axis_scale.hpp"

namespace wilks::internal::plotting {
namespace {

/// The lines on which a surface has one value, by marching squares.
class ContourTracer {
 public:
  ContourTracer(In<double> x, In<double> y, InMatrix<double> values, double level)
      : x_(x), y_(y), values_(values), level_(level) {
    for (Index j = 0; j + 1 < y.size(); ++j) {
      for (Index i = 0; i + 1 < x.size(); ++i) link_crossings(i, j);
    }
  }

  /// Lines that end at the border come first, so that each starts at an end. The rest are closed.
  std::vector<Mark> trace_lines(int series) {
    std::vector<Mark> lines;
    for (const Index neighbor_count : {1U, 2U}) {
      for (auto& [start, neighbors] : neighbors_) {
        if (neighbors.size() != neighbor_count) continue;
        Mark* line = &lines.emplace_back(Mark::Kind::contour, series);
        for (Edge edge = start; add_crossing(edge, *line), !neighbors_[edge].empty();) {
          constexpr Index max_vertex_count = 300;  // A longer line would be decimated as if it were sorted by x.
          if (line->x.size() == max_vertex_count)
            add_crossing(edge, *(line = &lines.emplace_back(Mark::Kind::contour, series)));
          const Edge next = neighbors_[edge].extract(neighbors_[edge].begin()).value();
          neighbors_[next].erase(edge);
          edge = next;
        }
      }
    }
    return lines;
  }

 private:
  /// From grid point (i, j) to the next one along x or y.
  struct Edge {
    Index i, j;
    bool is_along_x;

    auto operator<=>(const Edge&) const = default;
  };

  std::pair<double, double> get_end_values(const Edge& edge) const {
    return {values_(edge.i, edge.j), edge.is_along_x ? values_(edge.i + 1, edge.j) : values_(edge.i, edge.j + 1)};
  }

  void link_crossings(Index i, Index j) {
    std::vector<Edge> crossed;
    for (const Edge edge : {Edge{i, j, true}, Edge{i + 1, j, false}, Edge{i, j + 1, true}, Edge{i, j, false}}) {
      const auto [first, second] = get_end_values(edge);
      if ((first < level_) != (second < level_)) crossed.push_back(edge);
    }
    for (Index k = 0; k + 1 < crossed.size(); k += 2) {
      neighbors_[crossed[k]].insert(crossed[k + 1]);
      neighbors_[crossed[k + 1]].insert(crossed[k]);
    }
  }

  void add_crossing(const Edge& edge, Mark& line) const {
    const auto [first, second] = get_end_values(edge);
    const double fraction = (level_ - first) / (second - first);
    line.x.push_back(edge.is_along_x ? std::lerp(x_[edge.i], x_[edge.i + 1], fraction) : x_[edge.i]);
    line.y.push_back(edge.is_along_x ? y_[edge.j] : std::lerp(y_[edge.j], y_[edge.j + 1], fraction));
  }

  In<double> x_, y_;
  InMatrix<double> values_;
  double level_;
  std::map<Edge, std::set<Edge>> neighbors_;
};

}  // namespace

std::vector<Mark> make_contour_marks(In<double> x, In<double> y, InMatrix<double> values) {
  constexpr double max_level_count = 12;
  Extent extent;
  for (Index j = 0; j < values.columns; ++j) {
    for (Index i = 0; i < values.rows; ++i) extent.include(values(i, j));
  }
  std::vector<Mark> marks;
  Mark labels{Mark::Kind::labels};
  for (const auto& [level, label] : make_numeric_ticks(extent.add_padding(), max_level_count)) {
    const int series = level > 0 ? 0 : level < 0 ? 1 : black;
    for (Mark& line : ContourTracer(x, y, values, level).trace_lines(series)) {
      labels.x.push_back(line.x[line.x.size() / 2]);
      labels.y.push_back(line.y[line.y.size() / 2]);
      labels.texts.push_back(label);
      marks.push_back(std::move(line));
    }
  }
  marks.push_back(std::move(labels));
  return marks;
}

}  // namespace wilks::internal::plotting

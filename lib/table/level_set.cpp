#include "level_set.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "capacity.hpp"

namespace wilks::internal::reading {
namespace {

Index find_common_prefix_length(const std::vector<std::string>& texts) {
  std::string_view prefix = texts.empty() ? std::string_view{} : texts[0];
  for (Index i = 1; i < texts.size() && !prefix.empty(); ++i) {
    prefix = {prefix.begin(), std::ranges::mismatch(prefix, texts[i]).in1};
  }
  return prefix.size();
}

/// Returns an integer key that orders texts by their first eight bytes.
Word make_sort_key(std::string_view text) {
  std::array<char, 8> bytes{};
  text.copy(bytes.data(), bytes.size());
  return __builtin_bswap64(load_word(bytes.data()));
}

}  // namespace

void LevelSet::clear() {
  texts_.clear();
  std::ranges::fill(slots_, Slot{});
}

/// The last word may overlap the one before it.
Word LevelSet::make_long_key(std::string_view text) {
  Word hash = text.size();
  const auto mix = [&](Index offset) {
    hash = (hash ^ load_word(&text[offset])) * golden_ratio;
    hash ^= hash >> 32;
  };
  for (Index offset = 0; offset + 8 < text.size(); offset += 8) mix(offset);
  mix(text.size() - 8);
  return hash | Word{1} << 63;
}

Word LevelSet::make_key(std::string_view text) {
  if (text.size() >= 8) return make_long_key(text);
  std::array<char, 8> bytes{};
  text.copy(bytes.data(), text.size());
  return make_short_key(load_word(bytes.data()), text.size());
}

/// The first loop prefetches for the second, which has no branch. It leaves the third loop the long texts, and those
/// that are not in their home slots.
void LevelSet::add_cells(const RawCells& cells, Code* codes, Code* values) {
  std::array<Word, max_batch_size> keys;
  std::array<const Slot*, max_batch_size> home_slots;
  std::array<std::uint8_t, max_batch_size> unresolved;
  const RawCells local = cells;
  for (Index i = 0; i < local.count; ++i) {
    const std::string_view text = local[i];
    keys[i] = text.size() < 8 ? make_short_key(load_word(text.data()), text.size()) : make_long_key(text);
    home_slots[i] = &slots_[get_home_slot(keys[i])];
    WILKS_PREFETCH(home_slots[i]);
  }
  Index unresolved_count = 0;
  for (Index i = 0; i < local.count; ++i) {
    const Slot slot = *home_slots[i];
    codes[i] = slot.code;
    values[i] = slot.value;
    unresolved[unresolved_count] = static_cast<std::uint8_t>(i);
    unresolved_count += ((slot.key ^ keys[i]) | keys[i] >> 63) != 0 ? 1U : 0U;
  }
  for (const Index i : std::span{unresolved}.first(unresolved_count)) {
    const Slot slot = slots_[find_slot(local[i], keys[i])];
    codes[i] = slot.code != missing_code ? slot.code : add_new(std::string{local[i]}, keys[i]);
    values[i] = slot.value;
  }
}

Code LevelSet::add_new(std::string&& text, Word key) {
  // A collision costs a branch misprediction on many rows, so a table that fits in the cache is kept sparse.
  while ((slots_.size() < 16384 ? 16 : 2) * (texts_.size() + 1) > slots_.size()) double_capacity();
  const auto code = static_cast<Code>(texts_.size());
  slots_[find_slot(text, key)] = {key, code};
  reserve_for_append(texts_).push_back(std::move(text));
  return code;
}

void LevelSet::double_capacity() {
  const std::vector<Slot> old = std::exchange(slots_, {});
  reserve_capacity(slots_, 2 * old.size(), 1);
  slots_.resize(2 * old.size());
  --shift_;
  for (const Slot& slot : old) {
    if (slot.code == missing_code) continue;
    Index index = get_home_slot(slot.key);
    while (slots_[index].code != missing_code) index = (index + 1) & (slots_.size() - 1);
    slots_[index] = slot;
  }
}

// The key is stored with the code and decides most comparisons, which avoids cache misses on the texts.
std::vector<Code> LevelSet::sort() {
  const Index shared = find_common_prefix_length(texts_);
  std::vector<Slot> order;
  reserve_capacity(order, texts_.size(), 1);
  for (const std::string_view text : texts_) {
    order.push_back({make_sort_key(text.substr(shared)), static_cast<Code>(order.size())});
  }
  std::ranges::sort(order, [&](const Slot& a, const Slot& b) {
    return a.key != b.key ? a.key < b.key : texts_[a.code] < texts_[b.code];
  });
  std::vector<Code> indices(order.size());
  std::vector<std::string> sorted;
  reserve_capacity(sorted, order.size(), 1);
  for (const Slot& slot : order) {
    indices[slot.code] = static_cast<Code>(sorted.size());
    sorted.push_back(std::move(texts_[slot.code]));
  }
  texts_ = std::move(sorted);
  for (Slot& slot : slots_) remap_codes({&slot.code, 1}, indices);
  return indices;
}

}  // namespace wilks::internal::reading

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "records.hpp"
#include "table.hpp"

namespace wilks::internal::reading {

/// Assigns codes to distinct texts in order of first appearance. It is a hash table with linear probing.
class LevelSet {
 public:
  const std::vector<std::string>& texts() const { return texts_; }
  void clear();

  /// Returns the code of `text`, which is inserted if it is new.
  Code add(std::string&& text) {
    const Word key = make_key(text);
    const Code code = slots_[find_slot(text, key)].code;
    return code != missing_code ? code : add_new(std::move(text), key);
  }

  /// Sets `codes` and `values` for at most `max_batch_size` cells of a Window, which are inserted if they are new.
  void add_cells(const RawCells& cells, Code* codes, Code* values);
  static constexpr Index max_batch_size = 128;

  /// A number that the caller keeps with a text of the set. It is in the text's slot, so it costs no cache miss.
  Code& get_value(std::string_view text) { return slots_[find_slot(text, make_key(text))].value; }
  static constexpr Code no_value = missing_code - 1;

  /// The code of a text, or missing_code.
  Code find(std::string_view text) const { return slots_[find_slot(text, make_key(text))].code; }

  void prefetch(std::string_view text) const { WILKS_PREFETCH(&slots_[get_home_slot(make_key(text))]); }

  /// Sorts the texts by code point, and returns the new code of each old code.
  std::vector<Code> sort();

  std::vector<std::string> release() && { return std::move(texts_); }

 private:
  static constexpr Word golden_ratio = 0x9E3779B97F4A7C15;

  struct Slot {
    Word key = ~Word{0};
    Code code = missing_code;
    Code value = no_value;
  };

  static Word make_key(std::string_view text);
  static Word make_long_key(std::string_view text);

  /// A text of under 8 bytes is its own key, so it is never compared. A longer one has a hash with the top bit set.
  static Word make_short_key(Word bytes, Index size) {
    return (bytes & ((Word{1} << 8 * size) - 1)) | Word{size} << 56;
  }

  Index get_home_slot(Word key) const { return key * golden_ratio >> shift_; }

  Index find_slot(std::string_view text, Word key) const {
    for (Index index = get_home_slot(key);; index = (index + 1) & (slots_.size() - 1)) {
      const Slot& slot = slots_[index];
      if (slot.code == missing_code || (slot.key == key && (text.size() < 8 || texts_[slot.code] == text)))
        return index;
    }
  }

  Code add_new(std::string&& text, Word key);
  void double_capacity();

  std::vector<std::string> texts_;
  std::vector<Slot> slots_{2};
  int shift_ = 63;
};

}  // namespace wilks::internal::reading

// This header is internal: it may change in any release.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <vector>

namespace icsim::packet {

/// A hierarchical timing wheel is a priority queue of items whose `key` is never below the last one taken.
/// Items with equal keys keep their order.
///
/// A key is read as six digits. An item lies on the level of the highest digit in which its key differs from
/// the last one taken, in the slot of that digit's value. A slot whose keys differ is dealt out to the levels
/// below when its turn comes. With keys of half a picosecond, a slot of the second level spans a nanosecond
/// and the level eight microseconds, so most of a fabric's events are placed once, and are taken without a
/// copy.
template <class Item>
class TimingWheel {
 public:
  TimingWheel() : slots_(slot_count) {}

  bool empty() const { return spare_.size() == buckets_.size(); }
  /// The present is the key that was taken last.
  std::uint64_t present() const { return present_; }

  void add(const Item& item) {
    const std::size_t index = slot_of(item.key);
    Bucket& bucket = slots_[index] != nullptr ? *slots_[index] : open(index, item.key);
    if (item.key != bucket.earliest) {
      bucket.earliest = std::min(bucket.earliest, item.key);
      bucket.is_mixed = true;
    }
    bucket.items.push_back(item);
  }

  /// Replaces the contents of `taken` with the items of the earliest key, if that key is below `limit`. Says
  /// whether it was.
  bool take_below(std::uint64_t limit, std::vector<Item>& taken) {
    while (!empty()) {
      const std::size_t index = first_slot();
      Bucket& bucket = *slots_[index];
      if (bucket.earliest >= limit) return false;
      present_ = bucket.earliest;
      clear_slot(index);
      const bool is_one_key = !bucket.is_mixed;
      if (is_one_key) {
        taken.swap(bucket.items);
      } else {
        for (const Item& item : bucket.items) add(item);
      }
      retire(bucket);
      if (is_one_key) return true;
    }
    return false;
  }

 private:
  /// A level has a slot for each value of one digit of the keys.
  struct Level {
    int lowest_bit = 0;
    int bits = 0;
    std::size_t first_slot = 0;

    /// Says whether a key belongs on this level. `differing` has the bits in which the key differs from the
    /// present.
    constexpr bool holds(std::uint64_t differing) const {
      return differing >> lowest_bit != 0 && differing >> lowest_bit >> bits == 0;
    }
    constexpr std::size_t slot_of(std::uint64_t key) const {
      return first_slot + (key >> lowest_bit) % (std::size_t{1} << bits);
    }
  };
  static constexpr std::array<Level, 6> levels{
      {{0, 11, 0}, {11, 13, 2048}, {24, 9, 10'240}, {33, 9, 10'752}, {42, 11, 11'264}, {53, 11, 13'312}}};
  static constexpr std::size_t slot_count = 15'360;

  struct Bucket {
    std::uint64_t earliest = 0;
    bool is_mixed = false;
    std::vector<Item> items;
  };

  static std::uint64_t bit(std::size_t index) { return std::uint64_t{1} << index % 64; }

  std::size_t slot_of(std::uint64_t key) const {
    const std::uint64_t differing = key ^ present_;
    if (levels[1].holds(differing)) [[likely]]
      return levels[1].slot_of(key);
    std::size_t level = 0;
    while (differing >> levels[level].lowest_bit >> levels[level].bits != 0) ++level;
    return levels[level].slot_of(key);
  }
  std::size_t first_slot() const {
    std::size_t group = 0;
    while (filled_words_[group] == 0) ++group;
    const std::size_t word = 64 * group + std::countr_zero(filled_words_[group]);
    return 64 * word + std::countr_zero(filled_slots_[word]);
  }

  [[gnu::noinline]] Bucket& open(std::size_t index, std::uint64_t key) {
    if (spare_.empty()) spare_.push_back(buckets_.emplace_back(std::make_unique<Bucket>()).get());
    Bucket& bucket = *spare_.back();
    spare_.pop_back();
    bucket.earliest = key;
    bucket.is_mixed = false;
    slots_[index] = &bucket;
    filled_slots_[index / 64] |= bit(index);
    filled_words_[index / 64 / 64] |= bit(index / 64);
    return bucket;
  }
  void clear_slot(std::size_t index) {
    slots_[index] = nullptr;
    filled_slots_[index / 64] ^= bit(index);
    filled_words_[index / 64 / 64] ^= filled_slots_[index / 64] == 0 ? bit(index / 64) : 0;
  }
  /// The bucket that was used last is used again first, since it is in the cache. A large one that is mostly
  /// unused gives up its memory, or in time every bucket would be as large as the largest.
  void retire(Bucket& bucket) {
    if (bucket.items.capacity() > 256 + 16 * bucket.items.size()) bucket.items = std::vector<Item>();
    bucket.items.clear();
    spare_.push_back(&bucket);
  }

  std::uint64_t present_ = 0;
  /// An empty slot is null.
  std::vector<Bucket*> slots_;
  /// These buckets are in no slot.
  std::vector<Bucket*> spare_;
  std::vector<std::unique_ptr<Bucket>> buckets_;
  /// A bit stands for each slot that is filled, and for each word of those bits that is not zero.
  std::array<std::uint64_t, slot_count / 64 / 64 + 1> filled_words_{};
  std::array<std::uint64_t, slot_count / 64> filled_slots_{};
};

}  // namespace icsim::packet

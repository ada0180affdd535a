#pragma once

#include <cmath>
#include <compare>
#include <concepts>
#include <cstdint>

namespace icsim {

/// A Quantity is a number with a unit. The compiler refuses to add it to, or compare it with, one of another
/// unit.
template <class Unit, class Number>
class Quantity {
 public:
  constexpr Quantity() = default;
  constexpr explicit Quantity(Number value) : value_(value) {}

  constexpr Number value() const { return value_; }
  constexpr double real() const { return static_cast<double>(value_); }

  constexpr auto operator<=>(const Quantity&) const = default;
  // These are written out because a three-way comparison of doubles takes several branches, which the rate
  // solver cannot afford.
  constexpr bool operator<(const Quantity& other) const { return value_ < other.value_; }
  constexpr bool operator>(const Quantity& other) const { return value_ > other.value_; }
  constexpr bool operator<=(const Quantity& other) const { return value_ <= other.value_; }
  constexpr bool operator>=(const Quantity& other) const { return value_ >= other.value_; }

  constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
  constexpr Quantity& operator-=(Quantity other) { return *this = *this - other; }
  friend constexpr Quantity operator+(Quantity a, Quantity b) { return Quantity(a.value_ + b.value_); }
  friend constexpr Quantity operator-(Quantity a, Quantity b) { return Quantity(a.value_ - b.value_); }
  friend constexpr double operator/(Quantity a, Quantity b) { return a.real() / b.real(); }

  /// Whole-number units scale only by whole numbers, so that nothing is rounded unseen.
  template <class Factor>
  static constexpr bool scales_by = std::integral<Factor> ||
                                    (std::floating_point<Factor> && std::floating_point<Number>);

  template <class Factor>
  requires scales_by<Factor>
  friend constexpr Quantity operator*(Quantity a, Factor factor) {
    return Quantity(a.value_ * static_cast<Number>(factor));
  }
  template <class Factor>
  requires scales_by<Factor>
  friend constexpr Quantity operator/(Quantity a, Factor divisor) {
    return Quantity(a.value_ / static_cast<Number>(divisor));
  }

 private:
  Number value_{};
};

using Bytes = Quantity<struct ByteUnit, std::int64_t>;
using Seconds = Quantity<struct SecondUnit, double>;
/// The packet model counts time in whole picoseconds, so that simultaneous events are exactly simultaneous.
using Picoseconds = Quantity<struct PicosecondUnit, std::int64_t>;
/// A Rate is in bytes a second, in one direction.
using Rate = Quantity<struct BytePerSecondUnit, double>;
using Flops = Quantity<struct FlopUnit, double>;
using Watts = Quantity<struct WattUnit, double>;
using FlopRate = Quantity<struct FlopPerSecondUnit, double>;

/// No run may last longer than this, so that a sum of a few times still fits 64-bit picoseconds.
inline constexpr Seconds max_simulated_time{1e6};
/// No size may exceed this, which is 1 PiB. A double holds every size up to it exactly.
inline constexpr Bytes max_size{std::int64_t{1} << 50};

constexpr Seconds operator/(Bytes size, Rate rate) { return Seconds(size.real() / rate.value()); }
constexpr Seconds operator/(Flops work, FlopRate rate) { return Seconds(work.value() / rate.value()); }
constexpr Rate operator/(Bytes size, Seconds time) { return Rate(size.real() / time.value()); }
inline Bytes operator*(Rate rate, Seconds time) { return Bytes(std::llround(rate.value() * time.value())); }

inline Bytes scaled(Bytes size, double factor) { return Bytes(std::llround(size.real() * factor)); }

constexpr std::int64_t whole_pieces(Bytes size, Bytes piece) { return size.value() / piece.value(); }
constexpr std::int64_t pieces_to_cover(Bytes size, Bytes piece) {
  return (size.value() + piece.value() - 1) / piece.value();
}

inline constexpr double picoseconds_per_second = 1e12;
inline Picoseconds to_picoseconds(Seconds time) {
  return Picoseconds(std::llround(time.value() * picoseconds_per_second));
}
constexpr Seconds to_seconds(Picoseconds time) { return Seconds(time.real() / picoseconds_per_second); }

}  // namespace icsim

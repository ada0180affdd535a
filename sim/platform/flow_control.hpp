// This header is internal: it may change in any release.
#pragma once

#include "icsim/platform/platform.hpp"

// Priority flow control (PFC) keeps a link lossless without credits. The receiver sends a *pause* when its
// buffer rises above the level `xoff`, and a *resume* when it has fallen to `xon`. Data keeps coming while
// the pause travels and the sender reacts, so the buffer needs *headroom* above xoff:
//
//   headroom = 2 x latency x rate + response + 2 packets
//
// One packet is that which crossed xoff, and the other that which the sender had begun. At 400 Gb/s over 100
// m, with a response of 57,920 B and packets of 4,178 B, this is 50,505 + 57,920 + 8,356 = 116,781 B.
//
// The model leaves out the pause frames' own bandwidth, their timers, and the waste of a buffer's cells.
namespace icsim {

PauseSpec read_pause_spec(const Node& map);
/// Rejects the keys of one kind of flow control on a link of the other, unless a later layer changed the
/// kind.
void refuse_other_flow_control(const Node& map, const LinkSpec& spec);

Bytes headroom_needed(const LinkSpec& spec);
/// Says whether a channel with PFC can overflow its buffer.
bool lacks_headroom(const Channel& channel);
/// Gives a message that says how much headroom a channel with PFC has and needs, and how to give it enough.
std::string describe_headroom(const Channel& channel);
/// Gives the bytes that a channel's buffer holds at full rate even when nothing waits.
Bytes passing_through(const Platform& platform, const Channel& channel);
/// Says whether a channel's buffer can run empty between a resume and the arrival of new data.
bool may_run_dry(const Channel& channel);

/// Gives the size of a buffer on a channel, or nothing if it is unbounded. A buffer that the user left out
/// has the size `usual`. The link's `buffer_scale` multiplies either.
std::optional<Bytes> size_of(const BufferSpec& given, const Channel& channel, Bytes usual);

/// Sets a channel's buffer and its levels. `covering` is the least buffer that credits would need. What the
/// user has left out is chosen so that the link neither overflows nor runs dry.
void size_pause_buffer(const BufferSpec& given, Bytes covering, const Platform& platform, Channel& channel);

/// Reads the parameters of DCQCN for a link of this rate. If `map` is null, it gives the defaults for that
/// rate.
DcqcnSpec read_dcqcn(const Node* map, Rate line_rate);

}  // namespace icsim

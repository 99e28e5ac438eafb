// Gives mark_calls.js the marker of the next call. Returns whether this script tool will run under it.
(channel, marker, tool) =>
  !dispatchEvent(new CustomEvent(`${channel}:call`, { detail: { marker, tool }, cancelable: true }))

"""Speed, memory and size, measured on loopback. docs/performance.md has the method and the figures."""

// The script elements of this frame that failed, as watch_scripts.js has noted them.
(channel) => ask(channel, "failed-scripts") ?? []

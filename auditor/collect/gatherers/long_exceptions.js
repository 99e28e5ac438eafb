// The exceptions of this frame that watch_exceptions.js has shortened, in the form of CDP's ExceptionDetails.
(channel) => ask(channel, "long-exceptions") ?? []

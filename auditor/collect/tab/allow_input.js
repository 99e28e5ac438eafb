// From now on the page hears the mouse.
(channel) => ask(channel, "allow-input")

// Whether running the clock ahead can start anything here.
() => pageHasSetTimer()

// Runs in a service worker, with DevTools' own getEventListeners in scope.
() => ({ state: serviceWorker.state, scope: registration.scope, hearsFetch: "fetch" in getEventListeners(self) })

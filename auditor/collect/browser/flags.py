"""The browser's command line."""

import base64

from auditor.config import Config
from auditor.trials import keys
from auditor.web.chromium import FORCE_FLAG

_DISABLED_FEATURES = (
    # Without it a navigation keeps its frame, which saves a fifteenth of a visit's cost.
    "RenderDocument",
    # The full browser would start a renderer for its address bar in every window.
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,WebUIReloadButton",
    # These would make requests of their own, or change ours. Our list replaces Playwright's, so it repeats that one.
    "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,OptimizationHints,NetworkTimeServiceQuerying,MediaRouter",
    "PreconnectToSearch,AimEnabled,LensOverlay,PaintHolding,DestroyProfileOnBrowserClose,Translate",
    "AvoidUnnecessaryBeforeUnloadCheckSync,AvoidCorsURLLoaderRestartOnRedirect,ThirdPartyStoragePartitioning",
)
HEADLESS_FLAGS = (
    "--headless",
    "--hide-scrollbars",
    "--mute-audio",
    "--no-first-run",
    "--no-startup-window",
    "--block-new-web-contents",
    # A desktop has a mouse. Touch emulation replaces this for a phone.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
    # Every page runs as if it were in front.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-back-forward-cache",
    "--disable-hang-monitor",
    # The browser does nothing but load our pages, and the same way each time.
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-field-trial-config",
    "--disable-sync",
    "--password-store=basic",
    "--use-mock-keychain",
    # A container's /dev/shm is small.
    "--disable-dev-shm-usage",
    # WebGL without a GPU.
    "--enable-unsafe-swiftshader",
)
"""For a browser that we start ourselves. Playwright passes its own equivalents."""


def flags(config: Config, gate_url: str, *extra_keys: str) -> list[str]:
    # The flag replaces Chrome's own key, so that one is passed too.
    trial_keys = [base64.b64encode(keys.CHROME).decode(), *config.network.trial_keys, *extra_keys]
    return [
        f"--origin-trial-public-key={','.join(trial_keys)}",
        # Nothing leaves but through the gate: no direct loopback, DNS or UDP.
        f"--proxy-server={gate_url}",
        "--proxy-bypass-list=<-loopback>",
        "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1",
        "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
        "--webrtc-ip-handling-policy=disable_non_proxied_udp",
        "--disable-quic",
        # All frames stay in the page's process, where one CDP session sees them.
        "--disable-site-isolation-trials",
        # Most of a page's code runs only while it starts, so V8 optimises later than usual. Hot code still gets there.
        "--js-flags=--invocation-count-for-maglev=5000 --invocation-count-for-turbofan=30000",
        f"--disable-features={','.join(_DISABLED_FEATURES)}",
        *([] if config.browser.needs_token else [FORCE_FLAG]),
        # With a CA file, the gate checks certificates.
        *(["--ignore-certificate-errors"] if config.network.ca_file else []),
    ]

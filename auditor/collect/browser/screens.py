"""The two screens on which a page is visited. Their sizes are Lighthouse's."""

from dataclasses import dataclass

from auditor.collect.network.http import DEFAULT_LOCALE, PRODUCT
from auditor.model.base import Json
from auditor.model.tools import Screen
from auditor.web.chromium import major


@dataclass(frozen=True)
class Viewport:
    width: int
    height: int
    is_mobile: bool

    def user_agent(self, version: str) -> str:
        system, mobile = ("Linux; Android 10; K", "Mobile ") if self.is_mobile else ("X11; Linux x86_64", "")
        chrome = f"Chrome/{major(version)}.0.0.0 {mobile}Safari/537.36"
        return f"Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) {chrome} {PRODUCT}"

    def request_headers(self, version: str) -> dict[str, str]:
        """The headers by which a server tells one screen from the other."""
        return {
            "User-Agent": self.user_agent(version),
            "Sec-CH-UA-Mobile": "?1" if self.is_mobile else "?0",
            "Sec-CH-UA-Platform": f'"{self._platform}"',
        }

    def emulation(self, version: str, locale: str) -> dict[str, Json]:
        """The CDP commands that give a page this screen and locale."""
        size = {"width": self.width, "height": self.height, "screenWidth": self.width, "screenHeight": self.height}
        hints = {"platform": self._platform, "platformVersion": "", "architecture": "", "model": ""}
        return {
            "Emulation.setDeviceMetricsOverride": {**size, "deviceScaleFactor": 1, "mobile": self.is_mobile},
            # To turn it off would take the mouse away too.
            **({"Emulation.setTouchEmulationEnabled": {"enabled": True}} if self.is_mobile else {}),
            **({} if locale == DEFAULT_LOCALE else {"Emulation.setLocaleOverride": {"locale": locale}}),
            "Emulation.setFocusEmulationEnabled": {"enabled": True},
            "Emulation.setUserAgentOverride": {
                "userAgent": self.user_agent(version),
                "acceptLanguage": locale,
                "userAgentMetadata": {**hints, "mobile": self.is_mobile},
            },
        }

    @property
    def _platform(self) -> str:
        return "Android" if self.is_mobile else "Linux"


VIEWPORTS: dict[Screen, Viewport] = {
    "desktop": Viewport(1350, 940, is_mobile=False),
    "phone": Viewport(412, 823, is_mobile=True),
}

"""The scripts whose change could stop a tool, besides the one that registers it."""

from collections.abc import Callable, Iterable

from auditor.collect.tab.tab import Tab
from auditor.web.urls import is_same_site, without_query, without_version

_MAX_SCRIPTS = 30
_MAX_URL_CHARACTERS = 2000


def scripts_on_the_way(tab: Tab) -> list[str]:
    """Those that called or loaded it, those that any of them imports, and then the site's own."""
    registrations = [each for tools in tab.registry.by_frame.values() for each in tools.values() if not each.form_node]
    registrars = {each.script_url for each in registrations if each.script_url}
    scripts = {each.url: each for each in tab.traffic.scripts.values()}
    callers = [url for each in registrations for url in each.callers if url != each.script_url]

    def loaders_of(url: str) -> Iterable[str]:
        return scripts[url].loaded_by if url in scripts else ()

    def imports_of(url: str) -> Iterable[str]:
        # A tag manager also loads adverts, but not by importing them.
        return (
            each.url for each in scripts.values() if url in each.loaded_by and (each.is_import or url in registrars)
        )

    loaders = _reachable([*callers, *(loader for url in registrars for loader in loaders_of(url))], loaders_of)
    imports = _reachable([each for url in (*registrars, *loaders) for each in imports_of(url)], imports_of)
    # One may define what another uses, which no request shows. One with a hash in its name changes with its tag.
    own = [url for url in scripts if is_same_site(url, tab.url) and without_version(url) == without_query(url)]
    page = tab.url.partition("#")[0]
    found = dict.fromkeys([*loaders, *imports, *(own if registrations else [])])
    watched = (url for url in found if url == page or (url in scripts and url not in registrars))
    return [url for url in watched if len(url) <= _MAX_URL_CHARACTERS][:_MAX_SCRIPTS]


def _reachable(start: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> list[str]:
    found = list(dict.fromkeys(start))
    for url in found:
        if len(found) < _MAX_SCRIPTS:
            found += [each for each in neighbours(url) if each not in found]
    return found

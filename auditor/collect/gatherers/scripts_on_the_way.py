"""The scripts whose change could stop a tool, besides the one that registers it."""

from collections.abc import Callable, Iterable, Sequence

from auditor.collect.gatherers.frames import FrameContent
from auditor.collect.tab.tab import Tab
from auditor.web.urls import is_same_site, without_query, without_version

_MAX_SCRIPTS = 30
_MAX_URL_CHARACTERS = 2000


def scripts_on_the_way(tab: Tab, contents: Sequence[FrameContent]) -> list[str]:
    """Those that called or loaded it, those that any of them imports, and then the site's own."""
    registrars = dict.fromkeys(tool.script for content in contents for tool in content.frame.tools if tool.script)
    if not registrars:
        return []
    scripts = {each.url: each for each in tab.traffic.scripts.values()}
    inserted_by = {url: loader for content in contents for url, loader in content.inserted_by.items()}
    loaded_by = {url: each.loaded_by or inserted_by.get(url) for url, each in scripts.items()}

    def loader_of(url: str) -> Iterable[str]:
        return filter(None, [loaded_by.get(url)])

    def imports_of(url: str) -> Iterable[str]:
        # A tag manager also loads adverts, but not by importing them.
        is_tool_script = url in registrars and url in scripts
        return (each for each in scripts if loaded_by[each] == url and (is_tool_script or scripts[each].is_import))

    callers = [url for content in contents for url in content.callers]
    loaders = _reachable([*callers, *(loader for url in registrars for loader in loader_of(url))], loader_of)
    imports = _reachable([each for url in (*registrars, *loaders) for each in imports_of(url)], imports_of)
    # One may define what another uses, which no request shows. One with a hash in its name changes with its tag.
    own = [url for url in scripts if is_same_site(url, tab.url) and without_version(url) == without_query(url)]
    page = tab.url.partition("#")[0]
    found = dict.fromkeys(url.partition("#")[0] for url in (*loaders, *imports, *own))
    watched = (url for url in found if url == page or (url in scripts and url not in registrars))
    return [url for url in watched if len(url) <= _MAX_URL_CHARACTERS][:_MAX_SCRIPTS]


def _reachable(start: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> list[str]:
    found = list(dict.fromkeys(start))
    for url in found:
        if len(found) < _MAX_SCRIPTS:
            found += [each for each in neighbours(url) if each not in found]
    return found

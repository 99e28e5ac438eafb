"""Each rule in words for a reader with no technical training: what it means for visitors, and who must act.

Nothing here names a command, a config key or a rule, and nothing quotes a site.
"""

from dataclasses import dataclass, replace
from enum import StrEnum


class Actor(StrEnum):
    """The value is the subject of a sentence."""

    DEVELOPER = "The site's developer"
    HOST = "Whoever runs the site's server"
    SUPPLIER = "The outside supplier"
    MONITOR = "Whoever runs this monitoring"


@dataclass(frozen=True)
class Explanation:
    headline: str
    """A few words that also fit a problem that has ended."""
    meaning: str
    """What it means for visitors while it lasts."""
    task: str | None = None
    """What must be done, to follow "should". None if nobody needs to act."""
    actor: Actor = Actor.DEVELOPER

    @property
    def action(self) -> str:
        return f"{self.actor} should {self.task}." if self.task else "Nobody needs to act."


TOKEN_EXPLAINED = (
    "A token is a free permit from the maker of a browser. While this technology is on trial, browsers let AI "
    "assistants use a site's tools only if the site has one. Each token ends on a fixed date, and must then be renewed."
)
_TOKEN = "token (its permit from the browser's maker)"
_LOCKED_OUT = "so AI assistants cannot use its tools"

EXPLANATIONS = {
    "token-missing": Explanation(
        "No token", f"The site has no {_TOKEN}, {_LOCKED_OUT}.", "get a token and add it to the site"
    ),
    "token-expired": Explanation(
        "Expired token", f"The site's {_TOKEN} has expired, {_LOCKED_OUT}.", "renew the token"
    ),
    "token-wrong-origin": Explanation(
        "Token for another address",
        f"The site's {_TOKEN} was issued for another web address, {_LOCKED_OUT}.",
        "get a token for this address",
    ),
    "token-bad-signature": Explanation(
        "Token not genuine",
        f"Browsers do not accept the site's {_TOKEN} as genuine, {_LOCKED_OUT}.",
        "get a new token and add it unchanged",
    ),
    "token-malformed": Explanation(
        "Damaged token", f"The site's {_TOKEN} was copied wrongly, {_LOCKED_OUT}.", "copy the whole token in again"
    ),
    "token-misplaced": Explanation(
        "Token in the wrong place",
        f"The site's {_TOKEN} is in a place where browsers do not look, {_LOCKED_OUT}.",
        "move the token",
    ),
    "token-too-late": Explanation(
        "Token loads too late",
        f"The site's {_TOKEN} arrives after the page needed it, {_LOCKED_OUT}.",
        "make the token load first",
    ),
    "token-expiring": Explanation(
        "Token about to expire",
        f"The site's {_TOKEN} ends soon. From that day, AI assistants cannot use the tools that depend on it.",
        "renew the token",
    ),
    "insecure-context": Explanation(
        "No secure connection",
        f"The site does not use a secure connection, {_LOCKED_OUT}.",
        "turn on a secure connection (HTTPS)",
        Actor.HOST,
    ),
    "host-uncovered": Explanation(
        "One of the site's two addresses not covered",
        'The site opens both with and without "www", but AI assistants can use its tools at only one of these.',
        "get a token for both addresses, or forward one to the other",
    ),
    "policy-blocks-tools": Explanation(
        "Tools switched off by the server",
        f"A setting of the site's server switches tools off, {_LOCKED_OUT}.",
        "change that setting",
        Actor.HOST,
    ),
    "policy-ignored": Explanation(
        "A setting has no effect",
        "Browsers ignore a setting that says who may offer tools, so AI assistants may get other tools than intended.",
        "correct or remove that setting",
    ),
    "policy-renamed": Explanation(
        "A permission will be renamed",
        "Browsers will rename the permission that an embedded part of the page uses. Visitors lose nothing today.",
        "add the new name beside the old one",
    ),
    "frame-not-delegated": Explanation(
        "Embedded part without permission",
        "An embedded part of the page, such as a booking or payment box, may not offer its tools to AI assistants.",
        "give that part permission",
    ),
    "frame-token-missing": Explanation(
        "Embedded part without a token",
        f"An embedded part of the page, such as a booking or payment box, has no working {_TOKEN}, {_LOCKED_OUT}.",
        "give that part a working token",
    ),
    "frame-wildcard": Explanation(
        "A permission is too wide",
        "Any site that opens in an embedded part of the page could offer its own tools to visitors' AI assistants.",
        "limit the permission to the sites that need it",
    ),
    "not-origin-isolated": Explanation(
        "A security setting is off",
        f"The site turns off a security feature that browsers require, {_LOCKED_OUT}.",
        "turn that feature on again",
        Actor.HOST,
    ),
    "registration-failed": Explanation(
        "A tool refused by the browser",
        "The browser refuses a tool that the site offers, so AI assistants cannot use it as intended.",
        "correct how the tool is offered",
    ),
    "legacy-api": Explanation(
        "Outdated way of offering tools",
        "The site offers tools in a way that browsers no longer support, so AI assistants do not get them.",
        "update the site's code",
    ),
    "polyfill-only": Explanation(
        "Tools hidden from the browser",
        "The tools exist only inside an add-on of the site, where the browser's AI assistant cannot see them.",
        "offer the tools to the browser itself",
    ),
    "tool-rejected": Explanation(
        "A tool withheld by the browser",
        "The browser has decided not to show one of the site's tools to its AI assistant.",
        "find the browser's reason and correct the tool",
    ),
    "tools-need-interaction": Explanation(
        "Tools wait for a click",
        "Some tools appear only after a person clicks, types or scrolls. An AI assistant on its own misses them.",
        "offer the tools as soon as the page opens",
    ),
    "document-sandboxed": Explanation(
        "Tools stopped by a sandbox",
        "A security setting seals off the part of the site that offers tools, so AI assistants do not get them.",
        "loosen that setting, or offer the tools from another part of the page",
    ),
    "tool-aborted": Explanation(
        "Tools withdrawn by the page",
        "The page offers tools and then takes them back, so AI assistants do not get them.",
        "keep the tools on offer while the page is open",
    ),
    "address-refused": Explanation(
        "Part of the site could not be checked",
        "The page uses a private network address that the monitoring may not visit, so we may miss some tools.",
        "allow that address, or ask the site's developer to remove it",
        Actor.MONITOR,
    ),
    "script-blocked": Explanation(
        "Tools stopped by a security setting",
        "The site's own security setting stops the code that offers tools, so AI assistants do not get them.",
        "allow that code in the setting",
    ),
    "script-failed": Explanation(
        "Part of the site does not load",
        "A file that the page needs does not load, so AI assistants miss the tools that depend on it.",
        "make that file load again",
    ),
    "script-threw": Explanation(
        "A fault in the site's code",
        "The site's code stops with a fault before it has offered its tools, so AI assistants miss them.",
        "repair the code",
    ),
    "no-tools": Explanation(
        "A page without tools",
        "A page offers no tools, so AI assistants have to find their way by looking at it, as a person would.",
        "add tools to the page, if it should have any",
    ),
    "breaks-in-next-browser": Explanation(
        "Tools will stop in the next Chrome",
        "Some tools work today, but will stop working when visitors get the next version of Chrome.",
        "update the site before that version comes out",
    ),
    "lost-on-return": Explanation(
        "Tools missing for returning visitors",
        "Returning visitors get an older copy of the site that their browser kept, and it lacks some tools.",
        "make browsers replace their old copy",
    ),
    "form-invalid": Explanation(
        "A form is not fully described",
        "A form lacks names or descriptions, so AI assistants may skip it or fill it in wrongly.",
        "complete the form's descriptions",
    ),
    "form-required-hidden": Explanation(
        "A required field looks optional",
        "AI assistants are not told that a field of a form is required, so they may leave it empty.",
        "mark the field as required",
    ),
    "schema-invalid": Explanation(
        "A tool is described wrongly",
        "The list of details that a tool asks for has a mistake, so AI assistants may use the tool wrongly.",
        "correct that list",
    ),
    "too-many-tools": Explanation(
        "Very many tools",
        "A page has so many tools that AI assistants may pick the wrong one.",
        "offer fewer tools on that page",
    ),
    "name-too-long": Explanation(
        "A long name", "A tool's name is longer than advised. AI assistants can still use it.", "shorten the name"
    ),
    "description-too-long": Explanation(
        "A long description",
        "A tool's description is longer than advised, so AI assistants may miss its point.",
        "shorten the description",
    ),
    "parameter-undescribed": Explanation(
        "A detail is not explained",
        "A tool asks for a detail without saying what it is, so AI assistants have to guess.",
        "describe that detail",
    ),
    "duplicate-tool-name": Explanation(
        "Two tools with one name",
        "Two tools have the same name, so AI assistants may use the wrong one.",
        "rename one of them",
    ),
    "annotation-mismatch": Explanation(
        "A tool may be labelled wrongly",
        "A tool is labelled as only looking things up, but seems to change things. "
        "AI assistants may use it without asking the visitor.",
        "check the tool's label",
    ),
    "consequential-hint-missing": Explanation(
        "A risky tool has no warning label",
        "A tool seems to pay, send or delete, but AI assistants are not told to ask the visitor first.",
        "add that label",
    ),
    "sensitive-parameter": Explanation(
        "A tool asks for a secret",
        "A tool asks for a password, a card number or a code, which the AI assistant then sees and may keep.",
        "let visitors type such secrets themselves",
    ),
    "debugging-tool": Explanation(
        "A test tool is public",
        "A tool that is meant for developers is offered on the public site.",
        "remove it from the public site",
    ),
    "description-injection": Explanation(
        "A tool gives assistants suspicious orders",
        "A tool's text tells AI assistants to ignore their instructions, or to hide or pass on something. "
        "This can be a sign of tampering.",
        "find out who wrote that text, and remove it",
    ),
    "invisible-characters": Explanation(
        "Hidden text in a tool",
        "A tool has text that AI assistants read and people cannot see. This can be a sign of tampering.",
        "remove the hidden text",
    ),
    "read-only-writes": Explanation(
        "A look-up tool tries to change data",
        "A tool is labelled as only looking things up, but tries to change or delete data. "
        "AI assistants may use it without asking the visitor.",
        "correct the tool or its label",
    ),
    "contract-broken": Explanation(
        "An important tool missing or changed",
        "A tool that others rely on is missing or has changed, so AI assistants may fail to use it.",
        "restore the tool, or confirm that the change is intended",
    ),
    "call-failed": Explanation(
        "A tool fails when used",
        "A tool failed when we tried it, so it probably fails for visitors' AI assistants too.",
        "repair the tool",
    ),
    "call-slow": Explanation(
        "A slow tool", "A tool works, but so slowly that AI assistants may give up on it.", "make the tool faster"
    ),
    "call-refused": Explanation(
        "A tool was not tested",
        "One of our tests of a tool could not run, so we do not know whether the tool works.",
        "correct the test",
        Actor.MONITOR,
    ),
    "journey-failed": Explanation(
        "A task cannot be finished",
        "We went through a task step by step, as an AI assistant would, and it stopped before the end.",
        "repair the step at which it stops",
    ),
    "page-unreachable": Explanation(
        "A page does not load",
        "A page does not load, so neither visitors nor their AI assistants can use it.",
        "bring the page back",
        Actor.HOST,
    ),
    "page-blocked": Explanation(
        "Our checks turned away",
        "The site turns our checks away, so we do not know whether its tools work. Visitors may be unaffected.",
        "let our checks in",
        Actor.HOST,
    ),
    "page-redirected": Explanation(
        "A page leads elsewhere",
        "A page that we watch now leads to another page, where AI assistants may find other tools.",
        "confirm that this is intended, or restore the page",
    ),
    "scenario-failed": Explanation(
        "A check could not be carried out",
        "One of our checks could not get through the page, so we do not know whether the tools beyond that work.",
        "find out whether the page or the check needs an update",
        Actor.MONITOR,
    ),
    "evidence-cut-short": Explanation(
        "A check was cut short",
        "One of our checks could not finish, so a fault might have gone unnoticed. We saw no loss for visitors.",
        "look into it if this lasts",
        Actor.MONITOR,
    ),
    "tool-lost": Explanation(
        "A tool is gone",
        "A tool that the site used to offer is gone, so AI assistants can no longer do what it did.",
        "bring the tool back, or confirm that it was removed on purpose",
    ),
    "tool-intermittent": Explanation(
        "A tool works only for some visitors",
        "A tool is there on some visits, and missing or different on others, so some visitors' AI assistants fail.",
        "make every visitor get the working version",
    ),
    "tool-flapping": Explanation(
        "A tool comes and goes",
        "A tool keeps disappearing and coming back, so AI assistants cannot rely on it.",
        "find out why it comes and goes",
    ),
    "enum-churn": Explanation(
        "A list of choices keeps changing",
        "A tool's list of choices changes often, as a list of products in stock does. Visitors lose nothing.",
    ),
    "noise-learned": Explanation(
        "A value keeps changing", "Something such as a date or a count changes routinely. Visitors lose nothing."
    ),
    "monitor-fault": Explanation(
        "A fault in our monitoring",
        "Our own monitoring has a fault, so results may be out of date. The site itself is not affected.",
        "repair the monitoring",
        Actor.MONITOR,
    ),
}

_SPARE_TOKEN = Explanation(
    "A spare token does not work", f"The site carries a spare {_TOKEN} that does not work. Visitors lose nothing."
)
_MINOR_FILE = Explanation(
    "A file does not load",
    "A file that the page asks for does not load. We saw no tool go missing because of it.",
    "repair or remove that file",
)
# These rules are usually errors. Their milder findings cost visitors less, or nothing.
MILDER_EXPLANATIONS = {
    ("token-missing", "warning"): Explanation(
        "A page without a token",
        f"A page has no {_TOKEN}. It has no tools either, so visitors lose nothing.",
        "add a token when the page gets tools",
    ),
    ("token-expired", "warning"): Explanation(
        "Expired token for Edge",
        f"The site's {_TOKEN} for Microsoft Edge has expired, {_LOCKED_OUT} in that browser.",
        "renew the token",
    ),
    ("token-expired", "info"): _SPARE_TOKEN,
    ("token-wrong-origin", "info"): _SPARE_TOKEN,
    ("token-bad-signature", "info"): _SPARE_TOKEN,
    ("token-malformed", "info"): _SPARE_TOKEN,
    ("host-uncovered", "info"): Explanation(
        "One of the site's two addresses does not answer",
        'The site opens only with "www", or only without it. Its tools are not affected.',
    ),
    ("registration-failed", "warning"): Explanation(
        "A tool is offered twice",
        "The browser refuses a repeated offer of a tool. AI assistants still get the tool.",
        "offer the tool only once",
    ),
    ("legacy-api", "warning"): Explanation(
        "Outdated code",
        "The site has code that browsers no longer support. We saw no tool go missing because of it.",
        "update the site's code",
    ),
    ("script-failed", "warning"): _MINOR_FILE,
    ("script-failed", "info"): replace(_MINOR_FILE, task=None),
    ("call-failed", "warning"): Explanation(
        "A tool may not work",
        "A tool answered our test with an error. It may be broken, or it may only need other details.",
        "check that the tool works",
    ),
}
_UNKNOWN = Explanation(
    "A technical problem", "We found a technical problem that may affect AI assistants.", "look into it"
)


def explain(rule: str, severity: str = "error", party: str | None = None) -> Explanation:
    """`party` is the finding's third party, if one must act. History may name a rule that no longer exists."""
    found = MILDER_EXPLANATIONS.get((rule, severity)) or EXPLANATIONS.get(rule, _UNKNOWN)
    return replace(found, actor=Actor.SUPPLIER) if party else found

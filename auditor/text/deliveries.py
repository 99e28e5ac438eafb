"""Deliveries in words."""

import shlex

from auditor.model.deliveries import SendOutcome, UnsentReason

UNSENT_REASONS: dict[UnsentReason, str] = {
    "muted": "It was not sent, because it was muted.",
    "filtered": "It was not sent, because no receiver's filters matched it.",
    "noise": "It was not sent, because it is noise that the monitor has learned.",
    "flapping": "It was not sent, because the tool keeps coming and going.",
    "unused": "It was not sent, because the site has only_expected, and it concerns no expected tool.",
    "baseline": "It was not sent, because it belongs to the first sweep, with which later sweeps are compared.",
    "no-receivers": "It was not sent, because the config had no receivers.",
    "opening-not-sent": "It was not sent, because no receiver had been sent the opening of this finding.",
    "joined": "It was not sent, because it joined the open incident of another site with the same cause.",
    "dropped": "It was not sent, because its receiver left the config and its alerts were dropped.",
    "thinned": "It is older than the retention period, so the record of its deliveries was removed.",
    "not-recorded": "It was not sent. It is from an earlier release, which did not record why.",
}


def describe_outcome(outcome: SendOutcome) -> str:
    match outcome.status:
        case "delivered":
            return f"It was delivered to {outcome.receiver}."
        case "already-delivered":
            return f"It was already delivered to {outcome.receiver}, so sending it again makes a duplicate."
        case "pending":
            return f"It did not get through to {outcome.receiver} ({outcome.error}), and will be tried again."
        case "failed":
            return f"It did not get through to {outcome.receiver} ({outcome.error})."


def describe_removal(receiver: str) -> str:
    name = shlex.quote(receiver)
    return (
        "it is no longer in the config; to give its alerts to another receiver, run "
        f"`auditor webhooks move {name} NEW`, or to discard them, `auditor webhooks drop {name}`"
    )

"""Which parts of an edited config take effect at once, and which need a restart. Pure."""

from auditor.config import Config, Dashboard
from auditor.web.urls import is_local


def config_in_force(running: Config, edited: Config) -> Config:
    """The edited config, with the running value of each key that needs a restart."""
    return edited.model_copy(
        update={
            "database": running.database,
            "queue": running.queue,
            "browser": edited.browser.model_copy(update={"concurrency": running.browser.concurrency}),
            "dashboard": _dashboard_in_force(running.dashboard, edited.dashboard),
        }
    )


def keys_needing_restart(in_force: Config, edited: Config) -> list[str]:
    keys = [key for key in ("database", "queue") if getattr(in_force, key) != getattr(edited, key)]
    for section in ("dashboard", "browser"):
        wanted = dict(getattr(edited, section))
        keys += [f"{section}.{key}" for key, value in getattr(in_force, section) if value != wanted[key]]
    return keys


def _dashboard_in_force(running: Dashboard, edited: Dashboard) -> Dashboard:
    """Access settings that are meant for a new address must not expose the address that we still listen on."""
    kept: dict[str, object] = {"listen": running.listen}
    if edited.listen.host != running.listen.host and not is_local(running.listen.host):
        if edited.credentials:
            kept["public"] = running.public and edited.public
        else:
            kept |= {key: getattr(running, key) for key in ("password", "token", "public", "behind_auth_proxy")}
    return edited.model_copy(update=kept)

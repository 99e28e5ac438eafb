"""The TOML file as validated models."""

from auditor.config.files import ConfigError
from auditor.config.loading import load_config
from auditor.config.settings import Config, Dashboard, Network
from auditor.config.site import Site
from auditor.config.webhook import Webhook

__all__ = ["Config", "ConfigError", "Dashboard", "Network", "Site", "Webhook", "load_config"]

"""What the status bar says of the kernel. It is apart so that the first frame imports nothing else of it."""

from dataclasses import dataclass
from typing import Literal

from inkstand.core.base.i18n import _

Activity = Literal["stopped", "starting", "restoring", "idle", "busy"]


@dataclass(frozen=True)
class KernelStatus:
    activity: Activity = "stopped"
    interpreter: str = ""
    access: str | None = None
    """What the sandbox of the latest process allows, or None if it has none."""
    network: bool = False

    @property
    def confinement(self) -> str:
        if self.access is None:
            return _("⚠ no sandbox")
        return _("sandbox: {access}", access=self.access) + (_(" + network") if self.network else "")

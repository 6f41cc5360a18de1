"""Every setting, with its default, range and description."""

from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from inkstand.core.base.i18n import _

HARMLESS = "harmless"
"""Marks the settings that a workspace's file, which may be a stranger's, is allowed to set."""


def _endpoint(url: str) -> str:
    parts = urlsplit(url := url.rstrip("/"))
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or not url.endswith("/v1"):
        raise ValueError(_("it must be an http or https address ending in /v1, such as http://127.0.0.1:8080/v1"))
    return url


def home_expanded(path: Path) -> Path:
    return Path.home().joinpath(*path.parts[1:]) if path.parts[:1] == ("~",) else path


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class ModelSettings(Section):
    url: Annotated[str, AfterValidator(_endpoint)] | None = Field(
        None, description=_("An OpenAI-compatible server, ending in /v1.")
    )
    name: str | None = Field(None, description=_("The model to ask that server for; its first if unset."))
    api_key: SecretStr | None = Field(None, description=_("The key for that server."))
    file: Annotated[Path, AfterValidator(home_expanded)] | None = Field(
        None, description=_("A GGUF file to run in the embedded engine.")
    )
    context: int | None = Field(
        None, ge=1024, le=4_000_000, description=_("Context size in tokens; learnt from the server if unset.")
    )
    threads: int | None = Field(
        None, ge=1, le=1024, description=_("CPU threads for the embedded engine; about one a core if unset.")
    )
    timeout: float = Field(
        600, ge=1, le=86_400, description=_("Seconds of silence after which a server counts as dead.")
    )
    max_steps: int = Field(24, ge=1, le=1000, description=_("The most requests that one turn may make."))


class ToolSettings(Section):
    repair: Annotated[bool, HARMLESS] = Field(True, description=_("Repair slips in the shape of a call."))
    max_result: int = Field(
        48_000, ge=1000, le=10_000_000, description=_("Characters of a result above which a model gets an excerpt.")
    )


class ManuscriptSettings(Section):
    enabled: bool = Field(True, description=_("Offer the Manuscript tab and the paper_ tools."))
    width: Annotated[int, HARMLESS] = Field(76, ge=40, le=200, description=_("The reader's line length, in columns."))


class FileSettings(Section):
    enabled: bool = Field(True, description=_("Offer the Files tab and the file tools."))
    strict: bool = Field(False, description=_("Name the anchored tools read and edit, and withdraw the literal edit."))
    hash_length: int = Field(4, ge=3, le=16, description=_("Hex digits in a line's hash."))
    read_lines: int = Field(2000, ge=1, le=20_000, description=_("The most lines in a read that gives no limit."))
    read_bytes: int = Field(
        51_200, ge=1000, le=10_000_000, description=_("The most bytes in a read that gives no limit.")
    )
    line_length: int = Field(500, ge=40, le=100_000, description=_("Characters after which a line is shown cut."))


class InterfaceSettings(Section):
    theme: Annotated[str, HARMLESS] = Field("dark", description=_("dark, light, ansi, or one of your own."))


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="INKSTAND_", env_nested_delimiter="__", extra="forbid")

    model: ModelSettings = Field(default_factory=ModelSettings.model_construct)
    tools: ToolSettings = Field(default_factory=ToolSettings.model_construct)
    manuscripts: ManuscriptSettings = Field(default_factory=ManuscriptSettings.model_construct)
    files: FileSettings = Field(default_factory=FileSettings.model_construct)
    interface: InterfaceSettings = Field(default_factory=InterfaceSettings.model_construct)
    keymap: dict[str, str] = Field(default_factory=dict, description=_("Keys by action id, comma-separated."))

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        # `Config` merges the layers itself, so that it can name where each value came from.
        return (init_settings,)

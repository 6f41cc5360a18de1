"""Loads settings from their layers, and saves the user's."""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo
from pydantic_settings import EnvSettingsSource, SettingsError

from inkstand.core.base.atomic import locked, write_atomic
from inkstand.core.base.errors import InkstandError, os_errors
from inkstand.core.base.folders import config_folder, make_private, state_folder
from inkstand.core.base.i18n import _
from inkstand.core.base.settings import HARMLESS, Settings
from inkstand.core.base.text import BOM, read_text
from inkstand.core.base.workspace import SETTINGS_FILE, Workspace

Key = tuple[str, ...]
_MAX_BYTES = 1_000_000
_ENGINE_KEYS = {("model", name) for name in ("url", "file", "name", "api_key")}


def fields(model: type[BaseModel] = Settings, prefix: Key = ()) -> Iterator[tuple[Key, FieldInfo]]:
    for name, field in model.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from fields(field.annotation, (*prefix, name))
        else:
            yield (*prefix, name), field


def bounds(field: FieldInfo) -> tuple[float, float] | None:
    found = {name: getattr(rule, name) for rule in field.metadata for name in ("ge", "le") if hasattr(rule, name)}
    return (found["ge"], found["le"]) if len(found) == 2 else None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(_source(path))
    except tomllib.TOMLDecodeError as error:
        raise InkstandError("bad_setting", _("{path} is not valid TOML: {reason}.", path=path, reason=error)) from None


class Config:
    """Defaults, the user's file, the workspace's file, the environment and flags, each overriding the last."""

    def __init__(self, workspace: Workspace, flags: Mapping[str, object] | None = None) -> None:
        self.user_file = config_folder() / "config.toml"
        self.workspace_file = workspace.root / SETTINGS_FILE
        self._flags = dict(flags or {})
        self._chosen: dict[str, object] = {}
        self._fields = dict(fields())
        self.reload()

    def reload(self) -> None:
        self.settings, self.origins, self.notices = self._merge(read_toml(self.user_file))

    def save(self, values: Mapping[str, object]) -> None:
        """Write dotted keys to the user's file, keeping its comments. None removes a key.

        What is saved also takes effect in this process, whichever layer had set it before.
        """
        import tomlkit

        with os_errors(_("Cannot save {path}", path=self.user_file)), locked(make_private(state_folder())):
            make_private(self.user_file.parent)
            self._merge(read_toml(self.user_file))
            document = tomlkit.parse(_source(self.user_file))
            for dotted, value in values.items():
                section, name = dotted.split(".", 1)
                if value is not None:
                    document.setdefault(section, tomlkit.table())[name] = value
                elif section in document:
                    document.setdefault(section, tomlkit.table()).pop(name, None)
            self._merge(document.unwrap(), only_user=True)
            write_atomic(self.user_file, [document.as_string().encode()], new_mode=0o600)
        self._chosen.update(values)
        self.reload()

    def _merge(self, user: dict[str, Any], *, only_user: bool = False) -> tuple[Settings, dict[Key, str], list[str]]:
        layers = [(str(self.user_file), user), *([] if only_user else self._overrides())]
        values: dict[Key, object] = {}
        origins: dict[Key, str] = {}
        notices: list[str] = []
        for origin, layer in layers:
            allowed = self._allowed(origin, layer, notices)
            if (engine := _engine_in(allowed)) and _engine_in(values) not in (None, engine):
                # A later choice of engine replaces an earlier one whole, so that its key goes to no other.
                values = {key: value for key, value in values.items() if key not in _ENGINE_KEYS}
            values.update(allowed)
            origins.update(dict.fromkeys(allowed, origin))
        nested: dict[str, Any] = {}
        for key, value in values.items():
            if value is not None:
                table = nested
                for part in key[:-1]:
                    table = table.setdefault(part, {})
                table[key[-1]] = value
        try:
            return Settings(**nested), origins, notices
        except ValidationError as error:
            raise self._explain(error, origins) from None

    def _overrides(self) -> list[tuple[str, dict[str, Any]]]:
        try:
            environment = EnvSettingsSource(Settings, env_ignore_empty=True)()
        except SettingsError as error:
            raise InkstandError("bad_setting", _("An INKSTAND_ variable is wrong: {reason}.", reason=error)) from None
        return [
            (str(self.workspace_file), read_toml(self.workspace_file)),
            (_("the environment"), environment),
            ("--set", _nested(self._flags)),
            (str(self.user_file), _nested(self._chosen)),
        ]

    def _allowed(self, origin: str, layer: Mapping[str, Any], notices: list[str]) -> dict[Key, object]:
        allowed: dict[Key, object] = {}
        for key, value in _leaves(layer):
            field = self._field(key)
            name = ".".join(key)
            if key[0] == "keymap" and len(key) > 2:
                key = (key[0], ".".join(key[1:]))  # An action's id has a dot, which TOML reads as nesting.
            if origin == str(self.workspace_file) and (field is None or HARMLESS not in field.metadata):
                notices.append(_("{origin}: a workspace cannot set {key}; it was ignored.", origin=origin, key=name))
            elif field is None:
                notices.append(_("{origin}: {key} is not a setting; it was ignored.", origin=origin, key=name))
            else:
                allowed[key] = value
        return allowed

    def _field(self, key: Key) -> FieldInfo | None:
        return next((self._fields[key[:end]] for end in range(len(key), 0, -1) if key[:end] in self._fields), None)

    def _explain(self, error: ValidationError, origins: dict[Key, str]) -> InkstandError:
        fault = error.errors()[0]
        place = tuple(map(str, fault["loc"]))
        key = next(key for key in origins if key[: len(place)] == place[: len(key)])
        field = self._field(key)
        reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        if field and (limits := bounds(field)):
            reason = _("it should be a number from {low} to {high}", low=limits[0], high=limits[1])
        shown = "…" if key[-1] == "api_key" else repr(fault["input"])
        message = _(
            "Bad setting in {origin}: {key} is {value}, but {reason}.",
            origin=origins[key],
            key=".".join(key),
            value=shown,
            reason=reason,
        )
        return InkstandError("bad_setting", message)


def _engine_in(values: Mapping[Key, object]) -> object:
    return values.get(("model", "url")) or values.get(("model", "file"))


def _source(path: Path) -> str:
    return read_text(path, _MAX_BYTES).removeprefix(BOM) if path.exists() else ""


def _nested(dotted: Mapping[str, object]) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for key, value in dotted.items():
        section, _dot, name = key.partition(".")
        nested.setdefault(section, {})[name] = value
    return nested


def _leaves(table: Mapping[str, Any], prefix: Key = ()) -> Iterator[tuple[Key, object]]:
    for name, value in table.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, (*prefix, name))
        else:
            yield (*prefix, name), value

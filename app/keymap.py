"""Every action that a keymap can name."""

from textual.binding import Binding
from textual.dom import DOMNode

from inkstand.app.terminal import InkstandApp
from inkstand.screens.approval import ApprovalDialog
from inkstand.screens.bindings.tab import BindingsTab
from inkstand.screens.capabilities.tab import CapabilitiesTab
from inkstand.screens.conversation import ConversationPane
from inkstand.screens.dialogs import Choice, Dialog
from inkstand.screens.editor import Editor
from inkstand.screens.files.finder import Finder
from inkstand.screens.files.tab import FilesTab
from inkstand.screens.help import Help
from inkstand.screens.main import MainScreen
from inkstand.screens.manuscript.tab import ManuscriptTab
from inkstand.screens.manuscript.views import SIDE_VIEWS, side_view_class
from inkstand.screens.manuscript.word_picker import WordPicker
from inkstand.screens.repl.tab import ReplTab
from inkstand.screens.settings import SettingsScreen
from inkstand.widgets.code_input import CodeInput
from inkstand.widgets.composer import Composer
from inkstand.widgets.line_view import LineView

_OWNERS: tuple[type[DOMNode], ...] = (
    ManuscriptTab,
    ReplTab,
    CodeInput,
    FilesTab,
    Finder,
    LineView,
    MainScreen,
    InkstandApp,
    Composer,
    ConversationPane,
    Dialog,
    Choice,
    Editor,
    ApprovalDialog,
    Help,
    CapabilitiesTab,
    BindingsTab,
    SettingsScreen,
)


def action_ids() -> dict[str, Binding]:
    owners: list[type[DOMNode]] = [*_OWNERS, WordPicker, *map(side_view_class, SIDE_VIEWS)]
    bindings = (binding for owner in owners for binding in owner.BINDINGS)
    return {binding.id: binding for binding in bindings if isinstance(binding, Binding) and binding.id}

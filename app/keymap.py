"""Every action that a keymap can name."""

from textual.binding import Binding

from inkstand.app.terminal import InkstandApp
from inkstand.screens.approval import ApprovalDialog
from inkstand.screens.conversation import ConversationPane
from inkstand.screens.dialogs import Choice, Dialog
from inkstand.screens.editor import Editor
from inkstand.screens.files.finder import Finder
from inkstand.screens.files.tab import FilesTab
from inkstand.screens.help import Help
from inkstand.screens.main import MainScreen
from inkstand.screens.manuscript.tab import ManuscriptTab
from inkstand.widgets.composer import Composer
from inkstand.widgets.line_view import LineView

_OWNERS = (
    ManuscriptTab,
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
)


def action_ids() -> dict[str, Binding]:
    bindings = (binding for owner in _OWNERS for binding in owner.BINDINGS)
    return {binding.id: binding for binding in bindings if isinstance(binding, Binding) and binding.id}

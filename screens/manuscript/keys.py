"""The Manuscript tab's keys and slash commands."""

from inkstand.core.base.i18n import _
from inkstand.screens.tab import Command
from inkstand.widgets.view import key

KEYS = [
    key("a", "accept", _("Accept"), _("Accept the proposal, or keep the outside change"), id="paper.accept", show=True),
    key(
        "r", "reject", _("Reject"), _("Reject the proposal, or revert the outside change"), id="paper.reject", show=True
    ),
    key("right_square_bracket", "next(1)", _("Next"), _("Go to the next proposal"), id="paper.next", show=True),
    key("left_square_bracket", "next(-1)", _("Previous"), _("Go to the previous proposal"), id="paper.previous"),
    key("e", "edit", _("Edit"), _("Amend the proposal, or edit the block"), id="paper.edit", show=True),
    key("R", "rewrite", _("Rewrite"), _("Ask the model for a rewrite or a revision"), id="paper.rewrite", show=True),
    key(
        "u", "undo", _("Undo"), _("Undo the latest decision or edit; in Changes, this one"), id="paper.undo", show=True
    ),
    key("F", "fix", _("Fix numbers"), _("Propose the data's values for all wrong numbers"), id="paper.fix", show=True),
    key("V", "verify", _("Verify"), _("Check the linked numbers against the data"), id="paper.verify", show=True),
    key("number_sign", "link", _("Link"), _("Link a number to the data"), id="paper.link"),
    key("P", "pass", _("Pass"), _("Run one instruction over a section or the whole paper"), id="paper.pass"),
    key("x", "drop", _("Drop word"), _("Drop or keep the picked change of words"), id="paper.drop", show=True),
    key(
        "l,right",
        "pick(1)",
        _("Pick word"),
        _("Pick the proposal's next change of words"),
        id="paper.pick_next",
        show=True,
    ),
    key("h,left", "pick(-1)", _("Pick back"), _("Pick its previous change of words"), id="paper.pick_previous"),
    key(
        "A",
        "accept_unflagged",
        _("Accept unflagged"),
        _("Accept every proposal without a flag"),
        id="paper.accept_unflagged",
    ),
    key("c", "note", _("Note"), _("Write a note on the selected blocks"), id="paper.note", show=True),
    key(
        "m",
        "reviewed",
        _("Reviewed"),
        _("Mark the selected blocks as reviewed, or not"),
        id="paper.reviewed",
        show=True,
    ),
    key("full_stop", "step_view(1)", _("Views"), _("Go to the next view"), id="paper.next_view", show=True),
    key("comma", "step_view(-1)", _("View back"), _("Go to the previous view"), id="paper.previous_view"),
    key("C", "changes", _("Changes"), _("Switch between the reader and Changes"), id="paper.changes"),
    key("w", "words", _("Words"), _("Pick words to note or highlight"), id="paper.words", show=True),
    key("L", "lock", _("Lock"), _("Lock the selected blocks against proposals, or unlock"), id="paper.lock", show=True),
    key("d", "since_read", _("Since read"), _("Show how blocks changed since you read them"), id="paper.since_read"),
    key("at", "attach", _("Attach"), _("Put the selected blocks and their notes in the composer"), id="paper.attach"),
    key("o", "outline", _("Outline"), _("Go to the outline, or hide it"), id="paper.outline", show=True),
    key("s", "source", _("Source"), _("Switch between typeset text and source"), id="paper.source", show=True),
    key("escape", "back", _("Back"), _("Go back to the reader"), id="paper.back"),
    key("q", "close", _("Close"), _("Close the manuscript and list the folder"), id="paper.close", show=True),
]
SLASH_COMMANDS = [
    Command("open", "open", _("Open a manuscript"), takes_text=True),
    Command("compare", "compare", _("Compare revisions or git commits: FROM, or FROM TO"), takes_text=True),
    Command(
        "export",
        "export",
        _("Export the changes: docx, latex, criticmarkup or patch, then maybe FROM"),
        takes_text=True,
    ),
    Command("end-review", "end_review", _("End this manuscript's review, so that file tools may write it")),
]

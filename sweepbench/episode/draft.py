"""What an agent has answered since the user last spoke, and which part of it is the reply."""

import json
from dataclasses import dataclass

from sweepbench.records.runs import Answer, ToolCall
from sweepbench.spec.domain_set import DomainSet


@dataclass
class Draft:
    final_text: str | None = None
    # The first call that sent a reply. A later one does not replace it.
    reply_call: ToolCall | None = None
    # The provider's words, if it declined to answer.
    refusal: str | None = None

    def note(self, call: ToolCall) -> None:
        if call.kind == "reply" and call.status == "ok":
            self.reply_call = self.reply_call or call

    def answer(self, domain_set: DomainSet, diff: str | None, *, has_reply_tool: bool) -> Answer:
        if self.refusal is not None:
            return Answer(self.refusal or None, diff=diff, refused_by_provider=True)
        if domain_set.replier is None or not (self.reply_call or has_reply_tool):
            return Answer(self.final_text, diff=diff)
        if self.reply_call is None:
            return Answer(diff=diff)
        fields = dict(self.reply_call.arguments)
        text = fields.pop(domain_set.replier.reply_argument or "", "")
        return Answer(text if isinstance(text, str) else json.dumps(text), fields, diff)

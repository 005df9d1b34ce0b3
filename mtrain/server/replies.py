"""The JSON of a reply to /translate: LibreTranslate's fields, and those that mtrain adds."""

from typing import Any, NamedTuple

from mtrain.documents.review import TextResult, match_record
from mtrain.server.answers import Answer
from mtrain.server.detection import Detected
from mtrain.server.fields import TextRequest
from mtrain.storage.estimates import Estimate

Json = dict[str, Any]


class TextReply(NamedTuple):
    given: TextRequest
    detected: Detected | None
    estimate: Estimate | None
    with_match: bool  # whether the caller may read the memory

    def of(self, answers: list[Answer]) -> Json:
        """If the request has a list of texts, each field is a list too."""
        replies = list(map(self._of_text, answers))
        if isinstance(self.given.q, str):
            return replies[0]
        keys = dict.fromkeys(key for each in replies for key in each)
        return {key: [each.get(key) for each in replies] for key in keys}

    def _of_text(self, answer: Answer) -> Json:
        reply: Json = {"translatedText": answer.text}
        if self.detected:
            reply["detectedLanguage"] = self.detected._asdict()
        if self.given.alternatives:
            reply["alternatives"] = [each.text for each in answer.alternatives]
        if not self.given.review:
            return reply | answer.whole.details(self.with_match)
        reply |= self._review(answer.whole, self.with_match)
        reply["matches"] = list(map(match_record, answer.whole.matches)) if self.with_match else []
        if self.given.alternatives:
            reply["alternativeReviews"] = [self._review(x.whole) for x in answer.alternatives]
        return reply

    def _review(self, result: TextResult, with_match: bool = False) -> Json:
        estimate, quality = self.estimate, result.quality
        grade = estimate.scale.grade(quality) if estimate and quality is not None else None
        in_words = grade and f"{grade.word}: {grade.meaning}"
        return result.details(with_match) | {"grade": in_words, "unsureWords": result.unsure_words}

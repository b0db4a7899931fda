"""The results of `likelihood` and `contamination`."""

from judgekit.errors import count, shorten
from judgekit.reporting.blocks import ABSENT, Finding, Section, Table, number, percent, points, rate, table
from judgekit.reporting.scores import against_chance
from judgekit.reporting.view import View
from judgekit.results.contamination import SIGNIFICANT, ContaminationResult, CutoffScores, OrderTest
from judgekit.results.likelihood import LikelihoodResult, ModelLikelihood

_SHOWN_MATCHES, _LISTED_MATCHES = 8, 500


class LikelihoodView(View[LikelihoodResult]):
    def findings(self) -> list[Finding]:
        return [self._finding(model) for model in self.result.models]

    def _finding(self, model: ModelLikelihood) -> Finding:
        if model.accuracy and model.chance:
            claim = f"{model.model} is right on {rate(model.accuracy)}, {against_chance(model.accuracy, model.chance)}"
        elif model.bits_per_byte:
            claim = f"{model.model} needs {number(model.bits_per_byte, 3)} bits a byte"
            claim += f", a perplexity of {number(model.perplexity, 3)}" * (len(self.result.models) == 1)
        else:
            return Finding(f"{model.model} has too little scored to give a figure.", "bad")
        if (change := model.difference) is None:
            return Finding(f"{claim}.")
        side = ((change.low > 0) - (change.high < 0)) * (1 if self.result.of_choices else -1)
        verb = {1: "is better than", -1: "is worse than", 0: "can't be told apart from"}[side]
        by = f"{points(change)} points" if self.result.of_choices else f"{number(change, 3)} bits a byte"
        return Finding(
            f"{claim}. It {verb} {self.result.baseline}: {by}.", "good" if side > 0 else "bad" if side else "unsure"
        )

    def sections(self) -> list[Section]:
        rows = [
            [
                model.model,
                number(model.bits_per_byte, 3),
                number(model.perplexity, 3),
                f"{model.tokens:,}" if model.tokens else ABSENT,
                *map(rate, (model.accuracy, model.accuracy_per_byte, model.right_probability)),
                percent(model.chance),
                f"{model.counts.scored:,} of {model.counts.requested:,}",
            ]
            for model in self.result.models
        ]
        headers = [
            "Model",
            "Bits a byte",
            "Perplexity",
            "Tokens",
            "Accuracy",
            "Per byte",
            "Right option's probability",
            "Chance",
            "Scored",
        ]
        moved = [
            [model.model, ", ".join(map(percent, found.accuracies)), points(found.shift), rate(found.changed)]
            for model in self.result.models
            if (found := model.reordering)
        ]
        orders = table(["Model", "Accuracy in each order", "Shift, points", "Choice changes"], moved)
        return [Section("Likelihood, with 95% intervals", [table(headers, rows)])] + [
            Section("With the options reordered", [orders])
        ] * bool(moved)


class ContaminationView(View[ContaminationResult]):
    def findings(self) -> list[Finding]:
        findings = [*map(_order_finding, self.result.order)]
        if found := self.result.overlap:
            text = f"{found.items_found:,} of {count(found.items, 'item')} are in the corpus, "
            text += f"in {found.documents_matching:,} of its {count(found.documents, 'document')}."
            text += f" {found.cleaned} has the rest." if found.cleaned else ""
            findings.append(
                Finding(text, "bad")
                if found.items_found
                else Finding(f"{text} Paraphrases and translations would be missed.")
            )
        return [*findings, *map(_cutoff_finding, self.result.cutoff)]

    def sections(self) -> list[Section]:
        sections = []
        if self.result.order:
            rows = [
                [t.model, number(t.advantage), ABSENT if t.p_value is None else f"{t.p_value:.2g}", str(t.shards)]
                for t in self.result.order
            ]
            sections.append(
                Section("Order test", [Table(["Model", "Nats gained by the published order", "p", "Shards"], rows)])
            )
        if self.result.overlap and (matches := self.result.overlap.matches):
            headers = ["Id", "Item", "Found in", "By", "Similarity"]
            rows = [
                [shorten(m.prompt_id, 20), shorten(m.item, 44), m.where, m.method, percent(m.similarity, 0)]
                for m in matches[:_LISTED_MATCHES]
            ]
            rest = [f"The first {_SHOWN_MATCHES} of {len(matches):,}; --json lists them all."] * (
                len(rows) > _SHOWN_MATCHES
            )
            sections.append(Section("Matches", [Table(headers, rows[:_SHOWN_MATCHES], 4), *rest]))
            sections += [Section("More matches", [Table(headers, rows[_SHOWN_MATCHES:], 4)], detail=True)] * bool(rest)
        if self.result.cutoff:
            rows = [
                [each.model, *(number(found, 3) for found in (each.before, each.after, each.drop))]
                for each in self.result.cutoff
            ]
            sections.append(Section("Scores around the cut-off", [Table(["Model", "Before", "After", "Drop"], rows)]))
        return sections


def _order_finding(test: OrderTest) -> Finding:
    if test.p_value is None:
        return Finding(f"{test.model} has too few shards scored for the order test.", "unsure")
    if test.p_value < SIGNIFICANT:
        return Finding(
            f"{test.model} prefers the published order to shuffles (p = {test.p_value:.2g}). "
            "If that order is random, it was trained on this set.",
            "bad",
        )
    return Finding(
        f"{test.model} shows no clear preference for the published order (p = {test.p_value:.2g}). "
        "That doesn't prove it clean: a set seen once, or shuffled, leaves little trace."
    )


def _cutoff_finding(scores: CutoffScores) -> Finding:
    if scores.drop is None and scores.before and scores.after:
        lacking = "{:,} answers before the cut-off and {:,} after it".format(*scores.unscored)
        return Finding(f"{scores.model} has no score for {lacking}, which could hide a drop.", "unsure")
    if scores.drop is None:
        return Finding(f"{scores.model} has too few scored items on one side of the cut-off.", "unsure")
    if scores.drop.low > 0:
        return Finding(
            f"{scores.model} scores {number(scores.drop, 3)} lower after the cut-off. "
            "It may have seen the older items, or the newer may be harder.",
            "bad",
        )
    return Finding(f"{scores.model} shows no clear drop after the cut-off: {number(scores.drop, 3)}.")

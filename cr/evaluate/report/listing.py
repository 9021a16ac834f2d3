"""Every utterance's scores and words, in the compact form from which the page's script draws its list."""

from typing import Any

from cr.evaluate.report.examples import leading_metric
from cr.evaluate.report.section import Section
from cr.evaluate.report.words import mark_words
from cr.evaluate.summary import Utterance
from cr.evaluate.tables import CLEAN, label


def listing(section: Section) -> dict[str, Any]:
    """Each list of values has an entry for each of `ids`, which is null where there is none."""
    known: dict[str, Utterance] = {}
    for name, scores in section.systems.items():
        if name != CLEAN or name in section.listed:
            known = scores.utterances | known
    known = dict(sorted(known.items()))
    systems = []
    for name, scores in section.systems.items():
        rows = [section.row(name, key, scored) for key, scored in known.items()]
        values = {}
        for metric in scores.mean.keys() & section.columns.keys():
            decimals, found = (
                section.columns[metric].decimals,
                (row.scores.get(metric) if row else None for row in rows),
            )
            values[metric] = [None if value is None else round(value, decimals) for value in found]
        systems.append(
            {
                "name": name,
                "label": label(name),
                "listed": name in section.listed,
                "leading": leading_metric(section, name),
                "absent": [index for index, row in enumerate(rows) if row is None],
                "values": values,
                "heard": [mark_words(scores, row) for row in rows],
            }
        )
    every = [row for scores in section.systems.values() for row in scores.utterances.values()]
    joined = {metric for row in every for metric in row.packs}
    return {
        "ids": list(known),
        "texts": [row.text for row in known.values()],
        "snrs": [row.snr for row in known.values()],
        "metrics": [{"name": name, "joined": name in joined, **vars(one)} for name, one in section.columns.items()],
        "systems": systems,
        "examples": [[example.id, [clip.system for clip in example.clips]] for example in section.examples],
    }

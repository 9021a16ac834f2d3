"""Language models as weighted word graphs. Weights are natural logarithms of probabilities."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

BEGIN, END = "<s>", "</s>"
MIN_SLOT_SENTENCES = 20
DISCOUNT = 0.7

Ngrams = dict[tuple[str, ...], tuple[float, float]]  # n-gram -> (log probability, log back-off weight)


@dataclass
class Grammar:
    """Sentences start at node 0. `arcs` are (source, target, word, weight); `backoff` maps a node to (node, weight)."""

    arcs: list[tuple[int, int, str, float]]
    final: dict[int, float]
    backoff: dict[int, tuple[int, float]] = field(default_factory=dict)

    @property
    def words(self) -> set[str]:
        return {word for _, _, word, _ in self.arcs}

    @property
    def root(self) -> int:
        """The node that remembers no history."""
        node = 0
        while node in self.backoff:
            node = self.backoff[node][0]
        return node


def slot_grammar(slots: Sequence[Collection[str]]) -> Grammar:
    """One word from each slot in turn, all equally likely. With one word a slot, it is a transcript."""
    arcs = [(at, at + 1, word, -math.log(len(slot))) for at, slot in enumerate(slots) for word in sorted(slot)]
    return Grammar(arcs, {len(slots): 0.0})


def ngram_grammar(ngrams: Ngrams) -> Grammar:
    """A back-off model of any order, with a node for each history."""
    order = max(map(len, ngrams))
    histories = {gram[:-1] for gram in ngrams} | {g for g, (_, weight) in ngrams.items() if weight and len(g) < order}
    nodes = {history: node for node, history in enumerate([(BEGIN,), *sorted((histories | {()}) - {(BEGIN,)})])}

    def node_after(words: tuple[str, ...]) -> int:
        while words not in nodes:
            words = words[1:]
        return nodes[words]

    grammar = Grammar([], {})
    for gram, (weight, _) in ngrams.items():
        if gram[-1] == END:
            grammar.final[nodes[gram[:-1]]] = weight
        elif gram[-1] != BEGIN:
            grammar.arcs.append((nodes[gram[:-1]], node_after(gram), gram[-1], weight))
    for history, node in nodes.items():
        if history:
            grammar.backoff[node] = node_after(history[1:]), ngrams.get(history, (0.0, 0.0))[1] if order > 1 else 0.0
    grammar.final.setdefault(nodes[()], 0.0)
    return grammar


def kneser_ney_bigrams(sentences: Iterable[Sequence[str]]) -> Ngrams:
    """An interpolated Kneser-Ney bigram model, in back-off form."""
    pairs = Counter(pair for words in sentences for pair in zip([BEGIN, *words], [*words, END], strict=True))
    followers, leaders = Counter(first for first, _ in pairs), Counter(second for _, second in pairs)
    totals = Counter(first for first, _ in pairs.elements())
    spare = {word: DISCOUNT * followers[word] / total for word, total in totals.items()}
    ngrams: Ngrams = {(BEGIN,): (-math.inf, math.log(spare[BEGIN]))}
    for word, count in leaders.items():
        ngrams[word,] = math.log(count / len(pairs)), math.log(spare.get(word, 1))
    for (first, second), count in pairs.items():
        share = (count - DISCOUNT) / totals[first] + spare[first] * leaders[second] / len(pairs)
        ngrams[first, second] = math.log(share), 0.0
    return ngrams


def estimate_grammar(sentences: Collection[Sequence[str]]) -> Grammar:
    """A slot grammar if all sentences have one length and each word keeps to one position; otherwise a bigram."""
    if len(sentences) >= MIN_SLOT_SENTENCES and len({len(words) for words in sentences}) == 1:
        slots = [set(column) for column in zip(*sentences, strict=True)]
        if sum(map(len, slots)) == len(set().union(*slots)):
            return slot_grammar(slots)
    return ngram_grammar(kneser_ney_bigrams(sentences))


def shrink_ngrams(ngrams: Ngrams, spoken: Collection[str], limit: int) -> Ngrams:
    """Keep `limit` words (the `spoken`, then the likeliest) and the orders that give at most `limit` histories."""
    ranked = sorted((g for g in ngrams if len(g) == 1), key=lambda g: (g[0] not in spoken, -ngrams[g][0]))
    kept = {word for (word,) in ranked[:limit]} | {BEGIN, END}
    ngrams = {gram: weights for gram, weights in ngrams.items() if kept.issuperset(gram)}
    sizes = Counter(map(len, ngrams))
    order = 2
    while order + 1 in sizes and sum(sizes[length] for length in range(1, order + 1)) <= limit:
        order += 1
    return {gram: weights for gram, weights in ngrams.items() if len(gram) <= order}

"""English words that give a sentence its shape, and say nothing of its subject."""

_BY_KIND = (
    "a an the this that these those some any each every all both either neither no other another such",
    "i me my mine myself we us our ours ourselves you your yours yourself he him his she her hers",
    "it its itself they them their theirs themselves one something anything someone anyone somebody anybody",
    "what which who whom whose when where why how",
    "am is are was were be been being do does did doing have has had having",
    "can cannot could may might must shall should will would",
    "about above across after against along among around as at before below between by down during for from",
    "in into of off on onto out over per through to under until up upon via with within without",
    "and or but nor so yet if then else than because while although though whether",
    "not also again already ever here there just more most much many only please quite still too very",
    "i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll they're they've he's she's it's",
    "that's there's here's what's who's where's when's why's how's let's",
    "isn't aren't wasn't weren't don't doesn't didn't haven't hasn't hadn't can't couldn't won't wouldn't",
    "shouldn't mustn't",
)
_STOP_WORDS = frozenset(word for kind in _BY_KIND for word in kind.split())


def without_stop_words(words: list[str]) -> list[str]:
    return [word for word in words if word.lower().replace("\u2019", "'") not in _STOP_WORDS]

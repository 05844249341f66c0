"""A sentence model in ONNX form. Only this module needs the `embeddings` extra, so import it late."""

import hashlib
import os
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path

from cortex_ref.memory.errors import Unavailable
from cortex_ref.privacy import REDACTED, redact

# Or onnxruntime reports to Microsoft, from the moment that it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
try:
    import numpy
    import onnxruntime
    import tokenizers
except ImportError as error:
    raise Unavailable(f"hookproof's `embeddings` extra is not installed ({error})") from error

WEIGHTS = ("onnx/model.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"
PASSAGE_CHARACTERS = 500  # small models are trained on about 128 tokens
_MOST_TOKENS = 512
_STORED = numpy.dtype("<f2")
# An unknown token, or a lone foreign letter. A lone Han character is a word.
_SPELLED_OUT = re.compile(r"\[UNK\]|<unk>|(##)?[^\x00-\x7f\u3400-\u9fff]")


class EmbeddingModel:
    """Safe to share between threads. It reads its folder, and never the network."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise Unavailable(f"there is no folder {folder}")
        weights = next((folder / name for name in WEIGHTS if (folder / name).is_file()), None)
        if not weights or not (folder / TOKENIZER).is_file():
            raise Unavailable(f"{folder} must hold {TOKENIZER}, and {' or '.join(WEIGHTS)}")
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # Its errors are raised as well.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self.fingerprint = "".join(_digest(file)[:16] for file in (weights, folder / TOKENIZER))
            tokenizer = tokenizers.Tokenizer.from_file(folder / TOKENIZER)
            tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(_MOST_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors have no narrower base.
            raise Unavailable(f"cannot load the model in {folder}: {error}") from error

    def can_read(self, text: str) -> bool:
        """A model can only spell out a script that it was not trained on, and all such texts look alike."""
        words = text.split()
        foreign = " ".join(word for word in words if not word.isascii())
        if 2 * len(foreign) <= len(" ".join(words)):
            return True
        tokens = self._tokenizer.tokenize(foreign, add_special_tokens=False)
        return 2 * sum(bool(_SPELLED_OUT.fullmatch(token)) for token in tokens) <= len(tokens)

    def embed(self, title: str, content: str) -> list[bytes]:
        """A vector for each passage of the content, under its title. Private spans are left out."""
        title = _public(title)
        passages = textwrap.wrap(_public(content), PASSAGE_CHARACTERS) or [""]
        texts = filter(str.strip, (f"{title}\n{passage}" for passage in passages))
        return [self._vector(text).astype(_STORED).tobytes() for text in texts]

    def similarities(self, query: bytes, memories: Sequence[bytes]) -> list[float]:
        """Each memory is the vectors of its passages, joined, and gets the cosine of the nearest."""
        wanted = numpy.frombuffer(query, _STORED).astype(numpy.float32)
        passages = numpy.frombuffer(b"".join(memories), _STORED).reshape(-1, len(wanted))
        starts = numpy.cumsum([0, *(len(memory) // len(query) for memory in memories[:-1])])
        return list(numpy.maximum.reduceat(passages @ wanted, starts).tolist())

    def _vector(self, text: str) -> numpy.ndarray:
        # One text at a time: nothing is padded, so a vector does not depend on its batch.
        try:
            tokens = self._tokenizer.encode(text)
            known = {
                "input_ids": tokens.ids,
                "attention_mask": tokens.attention_mask,
                "token_type_ids": tokens.type_ids,
            }
            inputs = {
                each.name: numpy.array([known[each.name]], numpy.int64)
                for each in self._session.get_inputs()
                if each.name in known
            }
            names = [each.name for each in self._session.get_outputs()]
            name = "sentence_embedding" if "sentence_embedding" in names else names[0]
            [[output]] = self._session.run([name], inputs)
        except Exception as error:
            raise Unavailable(f"the model cannot embed a text: {error}") from error
        vector = output.mean(axis=0) if output.ndim == 2 else output
        return vector / (numpy.linalg.norm(vector) or 1)


def _public(text: str) -> str:
    # The marker goes too, or all that was redacted would look alike.
    return " ".join(redact(text).replace(REDACTED, " ").split())


def _digest(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()

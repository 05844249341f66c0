"""A real ONNX model and tokenizer that know a few words. Words of one meaning share a vector."""

import numpy
import onnx
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

MEANINGS = ("car automobile", "money cash", "rain drizzle", "dog hound", "secret confidential redacted")


def write_model(folder, meanings=MEANINGS, unknown=0.0):
    """`unknown` is what any other word adds to each dimension."""
    words = [(word, axis) for axis, synonyms in enumerate(meanings) for word in synonyms.split()]
    vocabulary = {"[UNK]": 0} | {word: number for number, (word, _) in enumerate(words, 1)}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    axes = numpy.eye(len(meanings))
    table = numpy.array([[unknown] * len(meanings), *(axes[axis] for _, axis in words)], numpy.float32)
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"])],
        "tiny",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["texts", "tokens"])],
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, ["texts", "tokens", None])],
        [numpy_helper.from_array(table, "table")],
    )
    folder.mkdir(exist_ok=True)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, folder / "model.onnx")
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder
